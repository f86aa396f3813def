"""The local web page of `wordvane explore`. It is thin: every number comes from the library.

The page (page/) asks a question by posting JSON to /api/NAME. NAME is a public method of `WordAnswers` or
`SentenceAnswers`, and the JSON's fields are that method's parameters. app.py routes and guards the requests,
serving.py owns the socket, and registry.py holds the models.
"""
