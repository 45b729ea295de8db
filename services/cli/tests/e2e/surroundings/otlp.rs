//! The variables of OTLP, as a hosted collector needs them.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::support::{Collector, Shop, until};

#[tokio::test]
async fn each_process_is_an_instance_of_its_own_unless_the_operator_names_it() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    shop.start_all(["api", "api"]).await;
    shop.start_with("api", &[("OTEL_RESOURCE_ATTRIBUTES", "service.instance.id=pod-7")]).await;
    until("three instances have sent metrics", async || collector.instances().len() == 3).await;
    assert!(collector.instances().contains("pod-7"));
}

/// Writes `ca.pem`, and `server` and `client` as `.pem` and `.key`.
fn write_certificates(shop: &Shop) {
    let write = |name: &str, pem: String| std::fs::write(shop.dir().join(name), pem).unwrap();
    let (mut ca, ca_key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    ca.distinguished_name.push(DnType::CommonName, "authority");
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    write("ca.pem", ca.self_signed(&ca_key).unwrap().pem());
    let issuer = Issuer::new(ca, ca_key);
    for name in ["server", "client"] {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        write(&format!("{name}.pem"), params.signed_by(&key, &issuer).unwrap().pem());
        write(&format!("{name}.key"), key.serialize_pem());
    }
}

/// Puts nginx before the collector, to end TLS and demand a client's certificate. Returns its URL.
async fn tls_before(collector: &Collector, shop: &Shop) -> String {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off; client_body_temp_path body; proxy_temp_path proxy;
            fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
            server {{
                listen {address} ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
                ssl_client_certificate ca.pem; ssl_verify_client on;
                location / {{ proxy_pass {}; }}
            }}
        }}",
        collector.url()
    );
    std::fs::write(shop.dir().join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("nginx");
    nginx.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(shop.dir());
    shop.adopt("nginx", nginx);
    until("nginx listens", async || TcpStream::connect(address).is_ok()).await;
    format!("https://{address}")
}

#[tokio::test]
async fn traces_and_metrics_arrive_with_gzip_a_private_authority_and_a_client_certificate() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    write_certificates(&shop);
    let settings = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*tls_before(&collector, &shop).await),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "ca.pem"),
        ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", "client.pem"),
        ("OTEL_EXPORTER_OTLP_CLIENT_KEY", "client.key"),
        ("OTEL_TRACES_SAMPLER", "always_on"),
        ("no_proxy", "127.0.0.1"),
    ];
    let api = shop.start_with("api", &settings).await;
    shop.create_voucher(1).await;
    until("both arrive", async || !collector.spans().is_empty() && !collector.metrics().is_empty())
        .await;
    assert!(collector.compressed() >= 2);
    api.stop().await;
}

#[tokio::test]
async fn variables_that_cannot_work_are_named() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    write_certificates(&shop);
    for (name, value) in [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "127.0.0.1:4317"),
        ("OTEL_EXPORTER_OTLP_CERTIFICATE", "missing.pem"),
        ("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", "client.key"),
        ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", "client.pem"),
        ("OTEL_EXPORTER_OTLP_CLIENT_KEY", "client.key"),
    ] {
        shop.run_with(&["api"], &[(name, value)]).await.expect_code(2).expect_text(name);
    }

    let ignored =
        [("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"), ("OTEL_EXPORTER_OTLP_COMPRESSION", "zstd")];
    let api = shop.start_with("api", &ignored).await;
    for (name, _) in ignored {
        api.logged(name).await;
    }
    until("metrics arrive all the same", async || !collector.metrics().is_empty()).await;
}
