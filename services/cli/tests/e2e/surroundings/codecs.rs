//! A topic's `compression.type` makes the broker recompress, so a consumer needs every codec.

use crate::support::{Shop, until};

const CODECS: [&str; 4] = ["gzip", "snappy", "lz4", "zstd"];

#[tokio::test]
async fn wins_are_confirmed_whichever_codec_the_topic_or_the_relay_uses() {
    let shop = Shop::migrated().await;
    let [_, relay, _] = shop.start_all(["api", "relay", "consumer"]).await;
    let (topic, voucher) = (shop.topic("orders.v1"), shop.create_voucher(100).await);
    let set_codec = async |codec| {
        topic.configure("compression.type", codec).await;
        until("the broker uses the codec", async || {
            topic.setting("compression.type").await == codec
        })
        .await;
    };
    for codec in CODECS {
        set_codec(codec).await;
        shop.confirmed_order(&voucher, &format!("topic-{codec}")).await;
    }

    relay.stop().await;
    set_codec("producer").await;
    for codec in CODECS {
        let property = format!("compression.type={codec}");
        let relay = shop.start_with("relay", &[("SECKILL_KAFKA_PROPERTIES", &property)]).await;
        shop.confirmed_order(&voucher, &format!("relay-{codec}")).await;
        relay.stop().await;
    }
}
