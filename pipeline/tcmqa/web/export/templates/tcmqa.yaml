task: tcmqa
custom_dataset: !function tcmqa_task.load
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: answer
description: {{ (system or "") | tojson }}
generation_kwargs:
  until: {{ stop | tojson }}
  do_sample: false
  repetition_penalty: 1.0
  max_gen_toks: {{ max_new_tokens }}
process_results: !function tcmqa_task.scan
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
metadata:
  version: 1
