"""What engineers run: CDC, migrations, adoption, repairs, the doctor, grants and monitoring.

All of it serves outside servers as well as the embedded stack.
"""
