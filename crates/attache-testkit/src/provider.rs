//! A model provider on loopback that speaks all the wire formats.
//!
//! It refuses a request whose shape or size a real provider would refuse, and otherwise answers
//! from a script.

mod answer;
mod control;
mod http;
mod ollama;
mod shape;

use std::collections::{BTreeMap, VecDeque};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

pub use self::answer::Answer;

/// The names that configuration gives the hosted providers' wire formats.
pub const APIS: [&str; 4] = ["openai-chat", "openai-responses", "anthropic", "gemini"];

/// What the provider enforces.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub side: u32,
    pub image_base64_bytes: usize,
    pub images: usize,
    pub body_bytes: usize,
    /// Whether it decodes every image in full, rather than reading its header.
    pub decodes: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            side: 2000,
            image_base64_bytes: 5_000_000,
            images: 20,
            body_bytes: 20_000_000,
            decodes: false,
        }
    }
}

/// A request to a model, and how it was answered.
#[derive(Debug, Clone, Default)]
pub struct Received {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    pub json: Value,
    /// The conversation's items, without cache marks.
    pub messages: Vec<Value>,
    /// All text of the conversation, a block a line.
    pub text: String,
    pub images: Vec<Vec<u8>>,
    /// Where each image is, such as `messages.0.content.1`.
    pub image_paths: Vec<String>,
    /// When its last byte came.
    pub arrived: Option<std::time::SystemTime>,
    pub status: u16,
    /// Why the provider's own checks refused it, if they did.
    pub fault: Option<String>,
    /// The lengths of `text` and `images` before each piece that Ollama would keep or drop whole.
    piece_starts: Vec<(usize, usize)>,
}

/// Holds an answer back until a test lets it go.
#[derive(Debug, Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    fn wait(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |open| !*open));
    }
}

type Rule = Box<dyn Fn(&Received) -> Option<Answer> + Send>;

#[derive(Default)]
struct State {
    limits: Limits,
    script: VecDeque<Answer>,
    rule: Option<Rule>,
    pages: BTreeMap<String, Value>,
    received: Vec<Received>,
    calls_made: usize,
    ollama: Option<ollama::Model>,
}

/// The server. It lives until the test process ends.
#[derive(Clone)]
pub struct Provider {
    origin: String,
    state: Arc<Mutex<State>>,
}

impl Provider {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let provider = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let server = provider.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let server = server.clone();
                // A client may go away at any point, and some tests make sure that it does.
                std::thread::spawn(move || drop(server.serve(connection)));
            }
        });
        provider
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The `provider` block of a configuration: one provider named for each wire format, each with
    /// the models `vision` and `blind`.
    pub fn configuration(&self) -> Value {
        let models = json!({ "vision": { "input": ["text", "image"], "context": 10_000_000 }, "blind": { "input": ["text"] } });
        let provider = |api: &str| {
            (
                api.to_owned(),
                json!({ "api": api, "base_url": format!("{}/v1", self.origin), "models": models }),
            )
        };
        Value::Object(APIS.map(provider).into_iter().collect())
    }

    pub fn set_limits(&self, limits: Limits) {
        self.state.lock().unwrap().limits = limits;
    }

    /// Queues answers. With none left, the answer is "ok".
    pub fn script(&self, answers: impl IntoIterator<Item = Answer>) {
        self.state.lock().unwrap().script.extend(answers);
    }

    /// Lets `rule` answer ahead of the script.
    pub fn set_rule(&self, rule: impl Fn(&Received) -> Option<Answer> + Send + 'static) {
        self.state.lock().unwrap().rule = Some(Box::new(rule));
    }

    /// Serves JSON at a path that is not a model's endpoint.
    pub fn set_page(&self, path: &str, page: Value) {
        self.state.lock().unwrap().pages.insert(path.to_owned(), page);
    }

    /// Behaves as an Ollama whose model has a context of this many tokens: it describes the model,
    /// and silently drops the start of a conversation that is longer than the window asked for.
    pub fn play_ollama(&self, context: usize) {
        self.state.lock().unwrap().ollama = Some(ollama::Model::new(context));
    }

    /// Takes the requests that have come since the last call.
    pub fn take(&self) -> Vec<Received> {
        std::mem::take(&mut self.state.lock().unwrap().received)
    }

    /// Takes the one request that has come, which must have been accepted.
    #[track_caller]
    pub fn take_one(&self) -> Received {
        let mut received = self.take();
        let outcomes: Vec<_> =
            received.iter().map(|request| (request.status, request.fault.clone())).collect();
        assert_eq!(outcomes, [(200, None)]);
        received.remove(0)
    }

    /// Takes the requests that have come, which must all have been accepted, and gives the last.
    #[track_caller]
    pub fn take_last(&self) -> Received {
        let mut received = self.take();
        received
            .iter()
            .for_each(|request| assert_eq!((request.status, &request.fault), (200, &None)));
        received.pop().expect("no request has come")
    }

    pub fn count(&self) -> usize {
        self.state.lock().unwrap().received.len()
    }

    fn serve(&self, mut connection: TcpStream) -> std::io::Result<()> {
        let mut request = http::read_request(&connection)?;
        let mut state = self.state.lock().unwrap();
        let Some(api) = shape::Api::of(&request.path) else {
            let page = state
                .pages
                .get(&request.path)
                .cloned()
                .or_else(|| state.ollama.as_ref()?.page(&request.path))
                .or_else(|| control::respond(&mut state, &request));
            let page = page.map_or((404, json!({})), |page| (200, page));
            return http::write_json(&mut connection, page.0, &[], &page.1);
        };
        let (limits, first_call) = (state.limits, state.calls_made);
        drop(state);
        let checked = shape::check(api, &mut request, limits);

        state = self.state.lock().unwrap();
        let checked = checked.and_then(|()| match &mut state.ollama {
            Some(model) => model.fit(api, &mut request),
            None => Ok(()),
        });
        let answer = match checked {
            Ok(()) => (state.rule.as_ref().and_then(|rule| rule(&request)))
                .or_else(|| state.script.pop_front())
                .unwrap_or_else(|| Answer::text("ok")),
            Err((status, fault)) => {
                let fault = json!(request.fault.insert(fault));
                let is_bare = api == shape::Api::Ollama;
                Answer::error(status, if is_bare { fault } else { json!({ "message": fault }) })
            }
        };
        request.status = answer.status();
        state.calls_made += answer.call_count();
        let signature = shape::signature(api, &request.json, &request.messages);
        state.received.push(request);
        drop(state);
        answer.write(api, &signature, first_call, &mut connection)
    }
}
