//! A draw can be recomputed without seckill, and a false record is caught.

use serde_json::{Value, json};

use super::steps::give_seed;
use crate::support::{Finished, Shop, buyers, read_repository};

/// Runs `seckill draw verify` as an entrant would, with no settings.
pub async fn verify(shop: &Shop, arguments: &[&str]) -> Finished {
    let mut command = shop.bare_command(&[&["draw", "verify"], arguments].concat());
    command.env("no_proxy", "127.0.0.1");
    shop.adopt("draw verify", command).finished().await
}

pub async fn run_manuals_python(shop: &Shop, record: &Value) -> Finished {
    let page = read_repository("docs/line.md");
    let program = page.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    std::fs::write(shop.dir().join("recompute.py"), program).unwrap();
    std::fs::write(shop.dir().join("draw.json"), record.to_string()).unwrap();
    shop.shell("python3 -I recompute.py < draw.json").await
}

#[tokio::test]
async fn the_product_the_command_and_the_manuals_python_agree() {
    let shop = Shop::open().await;
    for seed in [None, Some("第7期: 9f3a")] {
        let voucher = shop
            .create_draw(json!({ "total": 3, "seed_source": seed.map(|_| "双色球 draw 7") }))
            .await;
        let kept = shop.enter_all(&voucher, &buyers(0..40)).await.remove(0);
        let url = format!("{}/v1/vouchers/{voucher}/draw", shop.api().url());
        verify(&shop, &[&url]).await.expect_code(3).expect_text("not been made yet");
        run_manuals_python(&shop, &shop.draw_record(&voucher).await).await.expect_code(3);
        shop.start_draw(&voucher).await;
        if let Some(seed) = seed {
            give_seed(&shop.api(), &voucher, seed).await.expect(200);
        }
        let record = shop.drawn(&voucher).await;

        let line = shop.line(&voucher, 100).await;
        let ranking =
            line.iter().map(|entry| format!("rank {}: ticket {}", entry["rank"], entry["ticket"]));
        let ranking: Vec<_> = ranking.collect();
        let python = run_manuals_python(&shop, &record).await.expect_code(0);
        assert_eq!(python.stdout.lines().collect::<Vec<_>>(), ranking);

        let (ticket, commitment) =
            (kept["ticket"].to_string(), kept["commitment"].as_str().unwrap().to_uppercase());
        let rank = &shop.entry(&voucher, "buyer-0").await["rank"];
        let checked =
            verify(&shop, &[&url, "--ticket", &ticket, "--commitment", &commitment, "--top", "99"])
                .await;
        let checked =
            checked.expect_code(0).expect_text(&format!("Ticket {ticket} has rank {rank}."));
        let printed = checked.stdout.lines().filter_map(|line| line.strip_prefix("  "));
        assert_eq!(printed.collect::<Vec<_>>(), ranking);
        checked.expect_text(if seed.is_some() { "checks neither" } else { "could know the order" });
    }
}

#[tokio::test]
async fn a_changed_record_is_caught() {
    let shop = Shop::open().await;
    let voucher = shop.create_draw(json!({ "total": 1 })).await;
    shop.enter_all(&voucher, &buyers(0..5)).await;
    shop.start_draw(&voucher).await;
    let (record, other) = (shop.drawn(&voucher).await, "0123456789abcdef".repeat(4));

    for (field, value) in [
        ("secret", json!(other)),
        ("commitment", json!(other)),
        ("seed_source", json!("a beacon")),
        ("seed", json!("chosen afterwards")),
    ] {
        let mut changed = record.clone();
        changed[field] = value;
        run_manuals_python(&shop, &changed).await.expect_code(1);
        verify(&shop, &["draw.json"]).await.expect_code(1).expect_text("FALSE");
    }

    let file = shop.dir().join("draw.json");
    let as_powershell_saves_it = format!("\u{feff}{record:#}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    std::fs::write(&file, as_powershell_saves_it).unwrap();
    verify(&shop, &["draw.json", "--ticket", "5"]).await.expect_code(0).expect_text("--commitment");
    verify(&shop, &["draw.json", "--ticket", "6"])
        .await
        .expect_code(1)
        .expect_text("leaves out ticket 6");
    verify(&shop, &["draw.json", "--commitment", &other])
        .await
        .expect_code(1)
        .expect_text("not the one that you kept");
    verify(&shop, &["draw.json", "--commitment", "abc"]).await.expect_code(2);
    verify(&shop, &["missing.json"]).await.expect_code(2).expect_text("missing.json");
    std::fs::write(&file, record.to_string().replace("\"tickets\":5", "\"tickets\":5000000000000"))
        .unwrap();
    verify(&shop, &["draw.json"]).await.expect_code(1);
    std::fs::write(&file, "{}").unwrap();
    verify(&shop, &["draw.json"]).await.expect_code(2).expect_text("commitment");
}
