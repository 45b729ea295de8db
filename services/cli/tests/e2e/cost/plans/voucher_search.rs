//! A page of vouchers costs about a page, plus at most the vouchers that have not ended. The number of
//! past sales plays no part.

use super::explain::{Explainer, planner_settings};
use crate::support::Shop;

const PAGE: u64 = 20;
const UNENDED: u64 = 600;

/// Of 30,000 vouchers, the 600 newest have not ended. Those are open, but for one in each other state.
/// One voucher in ten is unlisted.
const VOUCHERS: &str = "
    SET session_replication_role = replica;
    CREATE FUNCTION birth(n integer) RETURNS timestamptz IMMUTABLE
    RETURN timestamptz '2020-01-01Z' + n * interval '1 second';
    INSERT INTO vouchers (id, name, total, created_at, listed)
    SELECT voucher(n), 'Half price', 100, birth(n), n % 10 > 0 FROM generate_series(1, 30000) n;
    INSERT INTO quota (voucher_id, free, paused, starts_at, ends_at)
    SELECT voucher(n), CASE n WHEN 29501 THEN 0 ELSE 100 END, n = 29502,
           CASE n WHEN 29503 THEN now() + interval '1 day' END, CASE WHEN n <= 29400 THEN birth(n) END
    FROM generate_series(1, 30000) n;
    RESET session_replication_role";

#[tokio::test]
async fn no_search_of_vouchers_walks_through_the_past_sales() {
    let shop = Shop::migrated().await;
    let settings = planner_settings(&shop).await + "SET LOCAL plan_cache_mode = force_custom_plan;";
    let explainer = Explainer::new(&shop, settings).await;
    shop.execute(include_str!("names.sql")).await;
    shop.execute(VOUCHERS).await;

    for statistics in ["", "ANALYZE vouchers, quota"] {
        shop.execute(statistics).await;
        for state in ["NULL", "'ended'", "'open'", "'sold_out'", "'paused'", "'scheduled'"] {
            for sort in ["id", "created_at", "-created_at"] {
                for after in [None, Some(15_000), Some(29_800)] {
                    let is_among_unended = after.map_or(sort == "-created_at", |n| n > 29_400);
                    let is_dense = state == "NULL"
                        || state == if is_among_unended { "'open'" } else { "'ended'" };
                    // A voucher has a row in each of two tables.
                    let most = if is_dense { 3 * PAGE } else { 2 * (5 * PAGE + UNENDED) + 1 };
                    let n = after.map_or("NULL".into(), |n| n.to_string());
                    let arguments =
                        format!("voucher({n}), {PAGE}, false, {state}, '{sort}', birth({n})");
                    let work = explainer.measure("", "sale/vouchers/search", &arguments).await;
                    assert!(
                        work.rows <= most && work.pages <= 5 * most,
                        "({arguments}) read {} rows and {} pages:\n{}",
                        work.rows,
                        work.pages,
                        work.plan
                    );
                }
            }
        }
    }
}
