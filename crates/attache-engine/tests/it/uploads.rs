//! Servers that hang up while a request is still being written.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use attache_engine::{Outcome, Status};

use crate::rig::{Rig, error_code};

/// More than a connection's buffers hold, so that the client is still writing.
const PROMPT_BYTES: usize = 12 << 20;

/// What the server does with a large request.
#[derive(Clone, Copy)]
struct Server {
    reads: u64,
    status: Option<u16>,
    /// Its status for small requests.
    otherwise: Option<u16>,
}

impl Server {
    fn serve(self, connection: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(connection);
        let mut is_large = false;
        for line in reader.by_ref().lines() {
            let line = line?;
            if let Some(length) = line.strip_prefix("content-length: ") {
                is_large = length.parse::<usize>().unwrap() >= PROMPT_BYTES;
            } else if line.is_empty() {
                break;
            }
        }
        if is_large {
            io::copy(&mut reader.take(self.reads), &mut io::sink())?;
        }
        let Some(status) = (if is_large { self.status } else { self.otherwise }) else {
            return Ok(());
        };
        let answer =
            format!("HTTP/1.1 {status} No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
        let mut writer = connection;
        writer.write_all(answer.as_bytes())
    }

    async fn outcome(self) -> Outcome {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                // The client may go away first.
                drop(self.serve(&connection));
            }
        });
        let rig = Rig::configured("openai-chat", |provider| provider["base_url"] = base_url.into());
        // Each of these takes six bytes in JSON.
        rig.turn(&format!("Hi{}", "\u{1}".repeat(PROMPT_BYTES / 6)), &[]).await
    }
}

#[tokio::test]
async fn an_early_refusal_is_read_for_what_it_is() {
    for (status, code) in [(413, "provider_rejected"), (401, "provider_unauthorized")] {
        let outcome =
            Server { reads: 0, status: Some(status), otherwise: Some(404) }.outcome().await;
        assert_eq!(error_code(&outcome), code, "{:?}", outcome.error);
    }
}

#[tokio::test]
async fn a_working_server_that_always_hangs_up_part_way_finds_the_body_too_large() {
    let outcome = Server { reads: 1 << 20, status: None, otherwise: Some(404) }.outcome().await;
    assert_eq!(error_code(&outcome), "provider_rejected", "{:?}", outcome.error);
}

#[tokio::test]
async fn an_outage_is_not_blamed_on_the_body() {
    let (at_once, for_everyone, behind_a_gateway) = tokio::join!(
        Server { reads: 0, status: None, otherwise: Some(404) }.outcome(),
        Server { reads: 1 << 20, status: None, otherwise: None }.outcome(),
        Server { reads: 1 << 20, status: None, otherwise: Some(502) }.outcome(),
    );
    for outcome in [at_once, for_everyone, behind_a_gateway] {
        assert_eq!(outcome.status, Status::Unavailable, "{:?}", outcome.error);
    }
}
