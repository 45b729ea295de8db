-- The key of the persons' hashes.
SELECT key FROM person_key WHERE only_row
