//! Real nginx before a shop's apis.

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    path::PathBuf,
    process::Command,
};

use super::{Api, Role, Shop, read_repository, until};

/// A loopback port that stays free while its server is down, by the sandbox's rule: it is below the
/// ports of outgoing connections, and holding the UDP port of that number claims it.
pub struct Port {
    pub address: SocketAddr,
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> Self {
        let attempt = |_| {
            let address = (Ipv4Addr::LOCALHOST, rand::random_range(20_000..32_000)).into();
            let claim = UdpSocket::bind(address).ok()?;
            TcpListener::bind(address).ok().map(|_| Self { address, _claim: claim })
        };
        (0..1_000).find_map(attempt).expect("no port is free")
    }
}

/// It ends with its shop.
pub struct Nginx {
    pub api: Api,
    process: Role,
    _port: Port,
}

impl Nginx {
    /// With `docker/nginx.conf`, changed only in its addresses.
    pub async fn shipped(shop: &Shop, apis: [SocketAddr; 2]) -> Self {
        Self::shipped_without(shop, apis, &[]).await
    }

    /// [`Nginx::shipped`], with these directives left out.
    pub async fn shipped_without(shop: &Shop, apis: [SocketAddr; 2], dropped: &[&str]) -> Self {
        let port = Port::claim();
        let addresses = [
            ("server 127.0.0.1:8080 ", format!("server {} ", apis[0])),
            ("server 127.0.0.1:8081 ", format!("server {} ", apis[1])),
            ("listen 127.0.0.1:8000;", format!("listen {};", port.address)),
        ];
        let comments = dropped.iter().map(|directive| (*directive, format!("# {directive}")));
        let mut site = read_repository("docker/nginx.conf");
        for (old, new) in addresses.into_iter().chain(comments) {
            assert!(site.contains(old), "docker/nginx.conf has no {old:?}");
            site = site.replace(old, &new);
        }
        Self::start(shop, port, &site).await
    }

    /// With a bare `proxy_pass`, and the HTTP/1.0 that nginx 1.22 then speaks to its upstream.
    pub async fn plain(shop: &Shop, upstream: SocketAddr) -> Self {
        let port = Port::claim();
        let location =
            format!("location / {{ proxy_pass http://{upstream}; proxy_http_version 1.0; }}");
        let site = format!("server {{ listen {}; {location} }}", port.address);
        Self::start(shop, port, &site).await
    }

    pub async fn start(shop: &Shop, port: Port, site: &str) -> Self {
        let dir = shop.dir().join(format!("nginx-{}", port.address.port()));
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};\n"))
            .concat();
        // One process, so that killing it leaves no worker behind.
        let whole = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr warn;\n\
             events {{ worker_connections 1024; }}\n\
             http {{\naccess_log off;\n{folders}{site}\n}}\n"
        );
        fs::create_dir(&dir).unwrap();
        fs::write(dir.join("nginx.conf"), whole).unwrap();
        let mut command = Command::new(program());
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&dir);
        let process = shop.adopt("nginx", command);
        until("nginx listens", async || {
            assert!(process.is_running(), "nginx has ended");
            tokio::net::TcpStream::connect(port.address).await.is_ok()
        })
        .await;
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { api: Api::new(client, port.address), process, _port: port }
    }

    pub fn error_log(&self) -> String {
        self.process.log()
    }
}

/// Debian keeps it off the path of ordinary users.
fn program() -> PathBuf {
    Some(PathBuf::from("/usr/sbin/nginx")).filter(|path| path.exists()).unwrap_or("nginx".into())
}
