task: tcmqa_logprob
custom_dataset: !function tcmqa_task.load
process_docs: !function tcmqa_task.single_answer
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: letters
doc_to_target: answer
description: {{ (system or "") | tojson }}
target_delimiter: ""
{% if has_either %}
process_results: !function tcmqa_task.likeliest
{% endif %}
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
metadata:
  version: 1
