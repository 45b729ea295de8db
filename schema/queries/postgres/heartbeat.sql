-- Records that an api is alive. A gap of more than $1 seconds was an outage, and makes expiry wait as
-- long again, up to $2 seconds. Gaps in a row add up: while the standby is gone, each beat hangs and is
-- cancelled, and is then visible all the same.
UPDATE heartbeat
SET (beat_at, expiry_resumes, expire_up_to) = (
    SELECT at, resumes, CASE WHEN at >= resumes THEN at ELSE expire_up_to END
    FROM greatest(now(), beat_at) AS at, LATERAL (
        SELECT CASE WHEN at - beat_at > make_interval(secs => $1)
                    THEN at + least((greatest(expiry_resumes, beat_at) - beat_at) + (at - beat_at), make_interval(secs => $2))
                    ELSE expiry_resumes END AS resumes
    ) AS grace
)
