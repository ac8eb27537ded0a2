//! Follows a session from a snapshot on, whichever process runs it.
//!
//! Events are not passed along but worked out, by comparing the database and the running turn's
//! journal with what has been told already. So a late reader misses no message and no outcome.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use attache_content::{Answer, Code, Entry, Message, Notice, OutputKind};
use tokio::sync::mpsc;

use crate::abandoned;
use crate::db::inputs::InputRow;
use crate::db::{Database, history, inputs};
use crate::error::Result;
use crate::event::{EventKind, Outcome, summary_notice};
use crate::id::{InputId, SessionId};
use crate::journal::{JournalReader, Line, Said};
use crate::sessions::Sessions;
use crate::snapshot::{EndedTurn, RunningTurn, Snapshot, ended_turns, total_usage};
use crate::tasks::{blocking, lock};

/// How often to look for what another process has done.
const POLL: Duration = Duration::from_millis(100);

/// The events of one session, from the moment of a [`Snapshot`] on.
pub struct Follower {
    /// Shared with the thread that reads, so that dropping [`Self::next`]'s future loses nothing.
    cursor: Arc<Mutex<Cursor>>,
    events: VecDeque<EventKind>,
    signal: mpsc::Receiver<()>,
    /// Whether the cursor may be behind something that has been signalled already.
    is_behind: bool,
}

impl Follower {
    /// `signal` must have been set up before this call.
    pub(crate) fn start(
        db: Arc<Database>,
        sessions: Arc<Sessions>,
        session: &SessionId,
        signal: mpsc::Receiver<()>,
    ) -> Result<(Snapshot, Self)> {
        let mut cursor = Cursor::new(db, sessions, session.clone());
        let snapshot = cursor.snapshot()?;
        let cursor = Arc::new(Mutex::new(cursor));
        Ok((snapshot, Self { cursor, events: VecDeque::new(), signal, is_behind: false }))
    }

    /// Waits for the next event. It is safe to drop the future, as `select!` does. It fails once
    /// the session has been deleted.
    ///
    /// Unlike [`Engine::subscribe`](crate::Engine::subscribe), this puts no blank line between the texts
    /// of a turn's steps, and announces all of an answer's tool calls at once.
    pub async fn next(&mut self) -> Result<EventKind> {
        loop {
            if let Some(event) = self.events.pop_front() {
                return Ok(event);
            }
            if !self.is_behind {
                let _ = tokio::time::timeout(POLL, self.signal.recv()).await;
                self.is_behind = true;
            }
            let cursor = self.cursor.clone();
            blocking(move || lock(&cursor).advance()).await?;
            self.is_behind = false;
            self.events = std::mem::take(&mut lock(&self.cursor).untold);
        }
    }
}

/// How far a session has been told.
struct Cursor {
    db: Arc<Database>,
    sessions: Arc<Sessions>,
    session: SessionId,
    journal: JournalReader,
    last_seq: u64,
    /// The inputs before this row number have all ended.
    first_open_row: i64,
    /// For each later input that has been seen, whether it has been told as ended.
    seen_inputs: HashMap<InputId, bool>,
    /// What has been told of the running turn, and is not in a message yet.
    told: RunningTurn,
    untold: VecDeque<EventKind>,
}

/// What has been written since the cursor last moved.
struct News {
    lines: VecDeque<Line>,
    messages: Vec<Entry>,
    inputs: Vec<InputRow>,
}

impl Cursor {
    fn new(db: Arc<Database>, sessions: Arc<Sessions>, session: SessionId) -> Self {
        Self {
            db,
            sessions,
            session,
            journal: JournalReader::default(),
            last_seq: 0,
            first_open_row: 0,
            seen_inputs: HashMap::new(),
            told: RunningTurn::default(),
            untold: VecDeque::new(),
        }
    }

    fn snapshot(&mut self) -> Result<Snapshot> {
        let session = self.sessions.get(&self.session)?;
        let News { lines, messages, inputs } = self.read()?;
        self.last_seq = messages.last().map_or(0, |entry| entry.seq);
        let is_running = inputs.iter().any(|input| input.seq.is_some() && input.ending.is_none());
        for line in lines.into_iter().filter(|_| is_running) {
            self.tell_line(line);
        }
        self.untold.clear();
        self.note_inputs(&inputs);
        Ok(Snapshot {
            turns: ended_turns(&inputs, self.last_seq),
            running: is_running.then(|| self.told.clone()),
            pending: inputs.iter().filter_map(InputRow::pending).cloned().collect(),
            detached: self.db.read(|db| history::detached(db, &self.session))?,
            usage: total_usage(&messages),
            messages,
            session,
        })
    }

    /// The journal is read first, so that it is never ahead of the database by a whole message.
    fn read(&mut self) -> Result<News> {
        // A session must be readable even where nothing can be written.
        if let Err(error) = abandoned::close_if_unheld(&self.db, &self.session) {
            tracing::debug!(session = %self.session, %error, "cannot close an abandoned turn");
        }
        let mut reader = self.journal.clone();
        let journal = reader.read(&self.db.journal_path(&self.session));
        let (messages, inputs) = self.db.read(|db| {
            let messages = history::after(db, &self.session, self.last_seq, None)?;
            Ok((messages, inputs::from_row(db, &self.session, self.first_open_row)?))
        })?;
        // Had the database failed, the same lines would have been read again.
        self.journal = reader;
        let is_open =
            |turn: &InputId| inputs.iter().any(|row| row.id == *turn && row.ending.is_none());
        // What a turn that has ended said is in its messages and its outcome.
        let lines = journal.filter(|(turn, _)| is_open(turn)).map(|(_, lines)| lines.into());
        Ok(News { lines: lines.unwrap_or_default(), messages, inputs })
    }

    fn advance(&mut self) -> Result<()> {
        self.sessions.get(&self.session)?;
        let News { mut lines, messages, inputs } = self.read()?;
        let last_seq = messages.last().map_or(self.last_seq, |entry| entry.seq);
        let mut endings = VecDeque::from(ended_turns(&inputs, last_seq));
        endings.retain(|turn| self.seen_inputs.get(&turn.inputs[0]) != Some(&true));

        for entry in messages {
            while let Some(turn) = endings.pop_front_if(|turn| turn.through < entry.seq) {
                self.tell_ending(turn);
            }
            while let Some(line) = lines.pop_front_if(|line| line.seq <= entry.seq) {
                self.tell_line(line);
            }
            self.last_seq = entry.seq;
            self.tell_message(entry, &inputs);
        }
        endings.into_iter().for_each(|turn| self.tell_ending(turn));
        lines.into_iter().for_each(|line| self.tell_line(line));
        self.tell_inbox(&inputs);
        self.note_inputs(&inputs);
        Ok(())
    }

    fn tell_line(&mut self, Line { seq, said }: Line) {
        match said {
            Said::Notice(notice) => self.tell_notice(notice),
            // These words have been told with their message.
            _ if seq <= self.last_seq => {}
            Said::Asking(_) => self.told.reasoning.clear(),
            Said::Text(text) => {
                self.told.text.push_str(&text);
                self.untold.push_back(EventKind::Text { text });
            }
            Said::Reasoning(text) => {
                self.told.reasoning.push_str(&text);
                self.untold.push_back(EventKind::Reasoning { text });
            }
        }
    }

    fn tell_notice(&mut self, notice: Notice) {
        // A summary is told as the message that it is, whether or not a turn made it.
        if notice.code != Code::Compacted {
            self.told.notices.push(notice.clone());
            self.untold.push_back(EventKind::Notice(notice));
        }
    }

    fn tell_message(&mut self, Entry { seq, message, .. }: Entry, inputs: &[InputRow]) {
        let event = match message {
            Message::Assistant { reply, .. } => return self.tell_answer(reply),
            Message::User { parts } => {
                let Some(row) = inputs.iter().find(|row| row.seq == Some(seq)) else { return };
                EventKind::Started { input: row.id.clone(), seq, parts }
            }
            Message::Tool { call_id, parts, is_error } => {
                EventKind::ToolResult { call_id, parts, is_error }
            }
            Message::Summary { through, .. } => EventKind::Notice(summary_notice(through)),
        };
        self.untold.push_back(event);
    }

    /// Tells what the journal had not, and then the tool calls.
    fn tell_answer(&mut self, answer: Answer) {
        let (mut reasoning, mut text) = (String::new(), String::new());
        let mut calls = Vec::new();
        for output in answer.outputs {
            match output.kind {
                OutputKind::Reasoning { text: more } => reasoning.push_str(&more),
                OutputKind::Text { text: more } => text.push_str(&more),
                OutputKind::ToolCall(call) => calls.push(EventKind::ToolCall { call }),
            }
        }
        let reasoning = rest_of(&reasoning, &std::mem::take(&mut self.told.reasoning));
        let text = rest_of(&text, &std::mem::take(&mut self.told.text));
        self.untold.extend(reasoning.map(|text| EventKind::Reasoning { text }));
        self.untold.extend(text.map(|text| EventKind::Text { text }));
        self.untold.extend(calls);
    }

    fn tell_ending(&mut self, EndedTurn { inputs, outcome, .. }: EndedTurn) {
        let mut told = std::mem::take(&mut self.told.notices);
        for notice in &outcome.notices {
            match told.iter().position(|earlier| earlier == notice) {
                Some(index) => drop(told.remove(index)),
                None => self.tell_notice(notice.clone()),
            }
        }
        self.told = RunningTurn::default();
        self.untold.push_back(EventKind::Finished { inputs, outcome });
    }

    /// Tells of inputs that have begun to wait, and of waiting ones that were cancelled.
    fn tell_inbox(&mut self, inputs: &[InputRow]) {
        for row in inputs.iter().filter(|row| row.seq.is_none()) {
            match (self.seen_inputs.get(&row.id), row.pending(), &row.ending) {
                (None, Some(input), _) => {
                    self.untold.push_back(EventKind::Queued { input: input.clone() })
                }
                (Some(false), _, Some(ending)) => {
                    let outcome = Outcome::clone(&ending.outcome);
                    self.untold
                        .push_back(EventKind::Finished { inputs: vec![row.id.clone()], outcome });
                }
                _ => {}
            }
        }
    }

    fn note_inputs(&mut self, inputs: &[InputRow]) {
        let ended = inputs.iter().take_while(|row| row.ending.is_some()).count();
        if let Some(last_ended) = inputs[..ended].last() {
            self.first_open_row = last_ended.number + 1;
        }
        let open = inputs[ended..].iter();
        self.seen_inputs = open.map(|row| (row.id.clone(), row.ending.is_some())).collect();
    }
}

/// What is left of `whole` after `told`, if anything is.
fn rest_of(whole: &str, told: &str) -> Option<String> {
    whole.strip_prefix(told).filter(|rest| !rest.is_empty()).map(str::to_owned)
}
