${bank/item_columns}, fee_minor
