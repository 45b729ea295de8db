//! A draw: its seed, and its public page.

use serde_json::json;

use crate::{
    browser::{Device, PHONE},
    stage::{ADMIN, Stage},
    support::eventually,
};

#[tokio::test]
async fn an_admin_seeds_a_draw_and_anyone_checks_their_ticket() {
    let stage = Stage::open().await;
    let draw = json!({ "total": 2, "max_quantity": 1, "line": "draw", "starts_at": "2099-01-01T00:00:00Z", "seed_source": "The closing index" });
    stage.coffee(draw).await;
    stage.coffee(json!({ "id": "tea" })).await;
    let mut commitment = String::new();
    for user in ["ann", "bob", "cat", "dan", "eve"] {
        commitment = stage
            .api()
            .post("/v1/vouchers/coffee/entries")
            .by(user)
            .await
            .expect(201)
            .field("commitment");
    }
    let (mei, cat) = (
        stage.signed_in("mei", ADMIN).await,
        stage.stranger(Device { size: PHONE, ..Device::default() }).await,
    );
    cat.go("draws/tea").await;
    cat.sees("There is no such page").await;
    cat.go("draws/coffee").await;
    cat.sees("The draw has not been made yet, and has 5 tickets. Entries close at 1 Jan 2099, 08:00 CST.").await;
    cat.sees(&commitment).await;

    stage
        .execute("UPDATE quota SET starts_at = now(), line_due_at = now(), version = version + 1")
        .await;
    mei.go("sales/coffee").await;
    mei.sees("waits for its seed").await;
    mei.press("Enter the seed").await;
    mei.fill("The seed", "3412.07").await;
    mei.fill("The seed once more", "3412.70").await;
    mei.press("Make the draw").await;
    assert_eq!(mei.error("The seed once more").await, "The two do not agree.");
    mei.fill("The seed once more", "3412.07").await;
    mei.press("Make the draw").await;
    mei.sees("2 of 2 sold").await;

    let own = async || {
        stage.api().get("/v1/vouchers/coffee/entries/me").by("cat").await.body["rank"].as_i64()
    };
    let rank = eventually("the ticket has a rank", own).await;
    cat.go("draws/coffee").await;
    cat.sees("Seed 3412.07").await;
    let among = if rank <= 2 { "among" } else { "not among" };
    for (ticket, kept, answer) in [
        (
            "3",
            &*commitment.to_uppercase(),
            &*format!("Ticket 3 has place {rank} of 5, so it is {among} the first 2"),
        ),
        ("#3", &commitment, "The commitment is the one that you kept."),
        ("3", "0123", "The commitment that you kept is not this draw's."),
        ("6", "", "there is no ticket 6"),
    ] {
        cat.fill("Your ticket's number", ticket).await;
        cat.fill("The commitment from your entry, if you want to compare it", kept).await;
        cat.press("Check").await;
        cat.sees(answer).await;
    }
    cat.lacks("bob").await;
    let file = stage.dir().join("record.json");
    std::fs::write(&file, cat.download("Download the record").await).unwrap();
    let verified = stage.run(&["draw", "verify", file.to_str().unwrap(), "--ticket", "3"]).await;
    verified.expect_code(0).expect_text(&format!("Ticket 3 has rank {rank}."));
}
