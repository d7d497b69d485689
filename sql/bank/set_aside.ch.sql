INSERT INTO ${into} (side, ${bank/item_columns}) ${bank/unsettled}
