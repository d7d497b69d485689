SELECT set_config('finance.author', %(author)s, false)
