-- The time on the clock that opens and ends sales.
SELECT clock_timestamp() AS now
