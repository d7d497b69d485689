"""What engineers run: CDC, migrations, adoption, repairs, the doctor, grants and monitoring.

All of it serves outside servers as well as the embedded stack, so it knows servers only by their settings. The close
does not trust any of it: what CDC delivers is proved against Postgres like any other copy. It speaks English only.
"""
