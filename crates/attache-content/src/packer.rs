//! Admission, a store and assembly, put together.

use std::io;
use std::path::Path;

use attache_admit::{Admitted, Admitter, Attachment, Rules};
use attache_model::{Conversation, Report};
use attache_plan::{Assembled, Assembler, Layout};
use attache_store::{MemoryStore, ObjectStore};
use attache_wire::Route;

/// Turns files and words into request bodies, and keeps their objects in a store of your choice.
pub struct Packer<S = MemoryStore> {
    admitter: Admitter,
    store: S,
}

impl Packer {
    /// A packer with the default rules, whose objects stay in memory until it is dropped. `@`
    /// mentions resolve in `project`.
    pub fn new(project: impl AsRef<Path>) -> io::Result<Self> {
        let admitter = Admitter::new(project.as_ref(), Rules::default())?;
        Ok(Self::with_store(admitter, MemoryStore::default()))
    }
}

impl<S: ObjectStore> Packer<S> {
    /// A packer with the rules of `admitter`, whose objects go to `store`.
    pub fn with_store(admitter: Admitter, store: S) -> Self {
        Self { admitter, store }
    }

    /// Where the objects are.
    pub fn store(&self) -> &S {
        &self.store
    }

    /// The request for a conversation of one prompt. Its notices include those of admission.
    pub fn request(
        &self,
        route: &Route,
        text: &str,
        attachments: Vec<Attachment>,
    ) -> Result<Assembled, Report> {
        let prompt = self.prompt(text, attachments)?;
        let conversation = Conversation::of(prompt.parts);
        let mut request = self.assembler(route).assemble(&conversation, &Layout::default())?;
        request.notices.splice(..0, prompt.notices);
        Ok(request)
    }

    /// Admits a prompt and stores its objects, so that its parts can go in a longer conversation.
    /// Nothing is stored if any attachment is refused.
    pub fn prompt(&self, text: &str, attachments: Vec<Attachment>) -> Result<Admitted, Report> {
        let prompt = self.admitter.prompt(text, attachments)?;
        prompt.publish(&self.store)?;
        Ok(prompt)
    }

    /// Writes the bodies of conversations whose parts came from [`Self::prompt`].
    pub fn assembler<'a>(&'a self, route: &'a Route) -> Assembler<'a> {
        Assembler::new(&self.store, &self.admitter.rules().image, route)
    }
}
