SELECT DISTINCT account FROM (${target})
