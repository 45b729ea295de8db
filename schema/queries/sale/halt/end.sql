-- Lifts the halt, if there is one.
UPDATE halts SET until = clock_timestamp() WHERE until = 'infinity'
