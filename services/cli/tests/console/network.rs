//! A bad network between two programs.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Weather {
    Fair,
    /// No request arrives.
    Down,
    /// Requests arrive, and their answers are lost.
    Deaf,
    /// An answer breaks off after its headers.
    Cut,
    /// Answers wait until the weather turns.
    Slow,
}

/// It runs until the test's runtime ends.
pub struct Network {
    pub url: String,
    weather: Arc<Mutex<Weather>>,
}

impl Network {
    pub async fn before(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, weather) = (
            format!("http://{}/", listener.local_addr().unwrap()),
            Arc::new(Mutex::new(Weather::Fair)),
        );
        let shared = weather.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, server, shared.clone()));
            }
        });
        Self { url, weather }
    }

    pub fn turns(&self, weather: Weather) {
        *self.weather.lock().unwrap() = weather;
    }
}

async fn carry(
    mut client: TcpStream,
    server: SocketAddr,
    weather: Arc<Mutex<Weather>>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    let (mut request, mut answer) = (vec![0; 64 * 1024], vec![0; 64 * 1024]);
    let now = || *weather.lock().unwrap();
    loop {
        tokio::select! {
            read = client.read(&mut request) => match read? {
                length if length == 0 || now() == Weather::Down => return Ok(()),
                length => server.write_all(&request[..length]).await?,
            },
            read = server.read(&mut answer) => match read? {
                length if length == 0 || matches!(now(), Weather::Down | Weather::Deaf) => return Ok(()),
                length if now() == Weather::Cut => {
                    let end = answer[..length].windows(4).position(|it| it == b"\r\n\r\n").unwrap();
                    return client.write_all(&answer[..end + 5]).await;
                }
                length => {
                    while now() == Weather::Slow {
                        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                    }
                    client.write_all(&answer[..length]).await?;
                }
            },
        }
    }
}
