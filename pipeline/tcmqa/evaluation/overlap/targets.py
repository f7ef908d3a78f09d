ITEM_COLUMNS = ("item_id", "format", "question", "options", "answer")
