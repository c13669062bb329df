"""`stepwell dev --watch`: keeps a local stack in step with a folder.

loop       waits for changes, and hands them to the next two
applying   stores the definitions, rulesets, schedules and webhooks
workers    runs each file of handlers as a process, whose program is `serve`
scanning   which files count, and which of them have handlers
"""
