SELECT fields FROM layouts ORDER BY saved_at DESC
