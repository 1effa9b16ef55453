"""A tool's arguments on their way to a reviewer and back.

Whatever will run is shown, and whatever is left alone arrives as it was. Pydantic is imported only once a
value turns out to be one of its own.
"""
