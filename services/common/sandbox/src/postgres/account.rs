//! Who Postgres runs as. It refuses root, so root hands the folder to an unprivileged user.

use std::fs::File;
use std::io;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::unistd::{User, geteuid};

use crate::Error;

#[derive(Clone)]
pub(super) struct Account {
    folder: PathBuf,
    /// `None` when this process's own user will do.
    user: Option<User>,
}

impl Account {
    /// Picks the user, and makes it the owner of `folder`.
    pub fn for_folder(folder: &Path) -> Result<Self, Error> {
        let other = || {
            let user = ["postgres", "nobody"]
                .into_iter()
                .find_map(|name| User::from_name(name).ok().flatten());
            user.ok_or(Error::Missing {
                what: "A user to run Postgres as",
                install: "useradd --system postgres".into(),
            })
        };
        let account =
            Self { folder: folder.to_owned(), user: geteuid().is_root().then(other).transpose()? };
        account.give(folder)?;
        Ok(account)
    }

    pub fn give(&self, path: &Path) -> Result<(), Error> {
        let Some(user) = &self.user else { return Ok(()) };
        chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw()))
            .map_err(Error::file("hand over", path))
    }

    /// The path by which a program from [`Account::command`] reaches `name` in the folder.
    ///
    /// The other user may be unable to walk down to the folder, as under `/root`. So the program inherits
    /// the folder, already open, as descriptor 9. The data stays where the caller asked for it, and the
    /// folders above stay as closed as they were.
    pub fn path(&self, name: &str) -> PathBuf {
        let by_descriptor = self.user.is_some() && cfg!(target_os = "linux");
        if by_descriptor { Path::new("/proc/self/fd/9") } else { &self.folder }.join(name)
    }

    pub fn command(&self, program: &Path) -> io::Result<Command> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$0" "$@" 9<&0 </dev/null"#]).arg(program);
        command.stdin(Stdio::from(File::open(&self.folder)?)).current_dir("/");
        // The caller's PG* variables are about some other server, and readiness is read from English logs.
        command.env_clear().env("LC_ALL", "C").env("PATH", "/usr/bin:/bin");
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        Ok(command)
    }
}
