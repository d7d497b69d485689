"""The web pages where people log in, approve and read. They hold no accounting.

`app.py` lists the addresses. Each has a function from a `Visit` to a response, which reads through the service's books
and acts through the person's own Postgres login, so that the database decides what they may do and records who did it.
Pages are plain HTML forms. Every word on them goes through `Language`, with a catalogue for each subject in `locale/`.
"""
