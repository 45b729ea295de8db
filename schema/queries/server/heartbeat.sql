-- Records that an api is alive. A gap of more than $1 seconds was an outage, and makes expiry wait as
-- long again, up to $2 seconds.
UPDATE heartbeat
SET (beat_at, expiry_resumes, expire_up_to) = (
    SELECT at, resumes, CASE WHEN at >= resumes THEN at ELSE expire_up_to END
    FROM greatest(now(), beat_at) AS at,
         greatest(expiry_resumes, CASE WHEN at - beat_at > make_interval(secs => $1)
                                       THEN at + least(at - beat_at, make_interval(secs => $2)) END) AS resumes
)
