-- The halt that is in force, if there is one.
SELECT since, reason, tills, actor FROM halts WHERE until = 'infinity'
