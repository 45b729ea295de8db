//! One purchase is one trace, across the processes of the api, the relay and the consumer.

use opentelemetry_proto::tonic::trace::v1::Span;

use crate::support::{Collector, Shop, buyers, eventually, until};

const TRACE: [u8; 16] = [0x11; 16];
const CALLER: [u8; 8] = [0x22; 8];

/// The names from the span called `name` up to the caller's span, if every link of that chain has arrived.
fn ancestry(spans: &[Span], name: &str) -> Option<Vec<String>> {
    spans.iter().filter(|span| span.name.starts_with(name)).find_map(|mut span| {
        let mut names = vec![span.name.clone()];
        while span.parent_span_id != CALLER {
            span = spans.iter().find(|parent| parent.span_id == span.parent_span_id)?;
            names.push(span.name.clone());
        }
        Some(names)
    })
}

#[tokio::test]
async fn an_otlp_receiver_gets_one_connected_trace_for_one_purchase() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    let roles = shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher(5).await;

    let traceparent = format!("00-{}-{}-01", "11".repeat(16), "22".repeat(8));
    shop.buy(&voucher, "ann").header("traceparent", &traceparent).await.expect(202);

    let in_trace =
        || collector.spans().into_iter().filter(|span| span.trace_id == TRACE).collect::<Vec<_>>();
    let process = format!("process {}", shop.topic("orders.v1").name);
    let chain =
        eventually("the consumer's span arrives", async || ancestry(&in_trace(), &process)).await;
    assert!(chain.contains(&format!("send {}", shop.topic("orders.v1").name)), "{chain:?}");
    assert_eq!(chain.last().unwrap(), "POST /v1/vouchers/{id}/orders");

    // A role that stops exports what it still holds.
    shop.settle().await;
    for role in roles {
        role.stop().await;
    }
    let spans = in_trace();
    for step in ["EVALSHA reserve.lua", "INSERT reservations outbox", "INSERT orders outbox"] {
        assert!(
            ancestry(&spans, step).is_some(),
            "no {step} among {:?}",
            spans.iter().map(|span| &span.name).collect::<Vec<_>>()
        );
    }
    let has_parent = |span: &Span| spans.iter().any(|parent| parent.span_id == span.parent_span_id);
    assert_eq!(
        spans.iter().filter(|span| !has_parent(span)).count(),
        1,
        "the trace has loose spans"
    );
}

#[tokio::test]
async fn each_sampled_order_of_a_batch_has_its_own_spans_across_a_relay_restart() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    let api = shop.start_with("api", &[("OTEL_TRACES_SAMPLER_ARG", "0")]).await;
    let voucher = shop.create_voucher(50).await;
    shop.start("relay").await.kill();
    for number in 1..=4 {
        let traceparent =
            format!("00-{}-{}-0{}", format!("0{number}").repeat(16), "22".repeat(8), number % 2);
        shop.buy(&voucher, &format!("buyer-{number}"))
            .header("traceparent", &traceparent)
            .await
            .expect(202);
    }
    api.stop().await;
    shop.start_all(["relay", "consumer"]).await;

    let send = format!("send {}", shop.topic("orders.v1").name);
    let of = |number: u8| {
        collector
            .spans()
            .into_iter()
            .filter(|span| span.trace_id == [number; 16])
            .collect::<Vec<_>>()
    };
    let mut batches = Vec::new();
    for number in [1, 3] {
        eventually("the commit's span arrives", async || ancestry(&of(number), "INSERT orders"))
            .await;
        let first_send = of(number)
            .into_iter()
            .filter(|span| span.name == send)
            .min_by_key(|span| span.start_time_unix_nano);
        batches.push(first_send.unwrap().links.remove(0).span_id);
    }
    assert_eq!(batches[0], batches[1]);
    let batch = eventually("the batch's span arrives", async || {
        collector.spans().into_iter().find(|span| span.span_id == batches[0])
    });
    assert_eq!(batch.await.links.len(), 2);
    assert_eq!((of(2).len(), of(4).len()), (0, 0), "the caller did not sample these");
    until("metrics arrive over OTLP", async || {
        collector.metrics().iter().any(|metric| metric.name == "seckill.purchases")
    })
    .await;
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_purchase() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = Shop::on(vec![
        ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", silent.local_addr().unwrap())),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "600000".into()),
        ("OTEL_TRACES_SAMPLER", "always_on".into()),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "64".into()),
    ])
    .await;
    let serve = shop.start("serve").await;
    let voucher = shop.create_voucher(300).await;
    shop.expect_sold_out(&voucher, 300, &shop.rush(&voucher, &buyers(0..500)).await).await;
    serve.stop().await;
}
