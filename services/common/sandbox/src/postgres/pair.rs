//! A Postgres primary with a synchronous standby, and the steps of a fail-over.
//!
//! A fail-over is [`PostgresPair::crash_primary`] or [`Postgres::freeze`], then [`PostgresPair::promote`],
//! then [`PostgresPair::rebuild_standby`]. As under Patroni, the promoted server commits alone until it
//! has a standby again.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{PLAIN_LOGIN, Postgres};
use crate::process::Process;
use crate::server::{START_LIMIT, wait_until};
use crate::{Error, Settings};

const SETTINGS: [(&str, &str); 4] = [
    ("shared_buffers", "128MB"),
    ("max_wal_size", "256MB"),
    // What a standby that was cut off needs to catch up.
    ("wal_keep_size", "128MB"),
    ("wal_retrieve_retry_interval", "100ms"),
];

pub struct PostgresPair {
    nodes: [Postgres; 2],
    primary: AtomicUsize,
}

impl PostgresPair {
    /// The nodes' folders in `dir`.
    pub const FOLDERS: [&str; 2] = ["node-0", "node-1"];

    /// `dir` must hold no earlier data. The first node starts as the primary.
    pub async fn start(dir: &Path) -> Result<Self, Error> {
        let first = Postgres::prepare(&dir.join(Self::FOLDERS[0]), &SETTINGS).await?;
        first.launch(PLAIN_LOGIN).await?;
        let mut second = Postgres::prepare(&dir.join(Self::FOLDERS[1]), &SETTINGS).await?;
        second.password.clone_from(&first.password);
        let pair = Self { nodes: [first, second], primary: AtomicUsize::new(0) };
        pair.rebuild_standby().await?;
        Ok(pair)
    }

    /// Both servers in the order of the URL, whichever is which by now.
    pub fn nodes(&self) -> &[Postgres; 2] {
        &self.nodes
    }

    /// The primary's place in [`PostgresPair::nodes`].
    pub fn primary_index(&self) -> usize {
        self.primary.load(Ordering::SeqCst)
    }

    pub fn primary(&self) -> &Postgres {
        &self.nodes[self.primary_index()]
    }

    /// Between a promotion and a rebuild, this is the old primary.
    pub fn standby(&self) -> &Postgres {
        &self.nodes[1 - self.primary_index()]
    }

    /// Names both hosts, and asks for the one that can write.
    pub fn url(&self) -> String {
        let [first, second] = self.nodes.each_ref().map(|node| node.address().to_string());
        self.nodes[0].url().replace(&first, &format!("{first},{second}"))
            + "&target_session_attrs=read-write"
    }

    pub fn settings(&self) -> Settings {
        vec![("SECKILL_DATABASE_URL", self.url())]
    }

    /// Keeps all later writes from the standby, also through a restart of either server. Commits then
    /// wait without end.
    pub async fn cut_replication(&self) -> Result<(), Error> {
        let standby = self.standby();
        reconfigure(standby, "").await?;
        let cut = "SELECT current_setting('primary_conninfo') = '' \
                   AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'walreceiver')";
        wait_until("the standby has stopped receiving", || holds(standby, cut)).await
    }

    /// Undoes [`PostgresPair::cut_replication`], and waits until the standby has caught up.
    pub async fn resume_replication(&self) -> Result<(), Error> {
        reconfigure(self.standby(), &self.follow_primary()).await?;
        self.in_step().await
    }

    /// Lets the primary commit without its standby, so that a fail-over can lose what it acknowledged.
    pub async fn make_asynchronous(&self) -> Result<(), Error> {
        let primary = self.primary();
        reconfigure(primary, "").await?;
        let alone = "SELECT current_setting('synchronous_standby_names') = ''";
        wait_until("the primary commits alone", || holds(primary, alone)).await
    }

    /// Ends the primary at once, with no checkpoint and no last word to the standby.
    pub async fn crash_primary(&self) {
        self.primary().server.abort().await;
    }

    /// Makes the standby the primary, and waits until it can write. The old primary is left as it is.
    pub async fn promote(&self) -> Result<(), Error> {
        let seconds = START_LIMIT.as_secs();
        if !holds(self.standby(), &format!("SELECT pg_promote(true, {seconds})")).await? {
            return Err(Error::Stalled { what: "the standby is promoted", seconds });
        }
        self.primary.fetch_xor(1, Ordering::SeqCst);
        Ok(())
    }

    /// Replaces the other node with a copy of the primary, and waits until commits wait for it.
    pub async fn rebuild_standby(&self) -> Result<(), Error> {
        let (primary, standby) = (self.primary(), self.standby());
        standby.server.abort().await;
        standby.folder.clear("data")?;
        let command = standby.account.command(&standby.bin.join("pg_basebackup"));
        let mut command = command.map_err(Error::io("start pg_basebackup"))?;
        command.envs(primary.login_variables());
        command.args(["--checkpoint=fast", "--no-sync", "--no-manifest", "--no-verify-checksums"]);
        command.arg("--pgdata").arg(standby.account.path("data"));
        Process::run("pg_basebackup", command, standby.log_file(), START_LIMIT).await?;
        standby.account.give(&standby.folder.write("data/standby.signal", "")?)?;
        configure(standby, &self.follow_primary())?;
        standby.server.start().await?;

        // Asking for it any earlier would stop the commits until it has caught up.
        let streaming = "SELECT EXISTS (SELECT FROM pg_stat_replication \
                         WHERE application_name = 'standby' AND state = 'streaming')";
        wait_until("the standby follows the primary", || holds(primary, streaming)).await?;
        reconfigure(primary, "synchronous_standby_names = 'standby'\n").await?;
        self.in_step().await
    }

    /// Waits until commits wait for the standby, and it has every commit that did not.
    pub async fn in_step(&self) -> Result<(), Error> {
        let primary = self.primary();
        let standby_has = |position: &str| {
            format!(
                "SELECT EXISTS (SELECT FROM pg_stat_replication \
                 WHERE sync_state = 'sync' AND flush_lsn >= '{position}')"
            )
        };
        let synchronous = standby_has("0/0");
        wait_until("the standby is synchronous", || holds(primary, &synchronous)).await?;
        let caught_up = standby_has(&primary.sql("SELECT pg_current_wal_flush_lsn()").await?);
        wait_until("the standby has caught up", || holds(primary, &caught_up)).await
    }

    fn follow_primary(&self) -> String {
        let primary = self.primary();
        format!(
            "primary_conninfo = 'host=127.0.0.1 port={} user=seckill password={} application_name=standby'\n",
            primary.port.number(),
            primary.password
        )
    }
}

async fn holds(node: &Postgres, condition: &str) -> Result<bool, Error> {
    Ok(node.sql(condition).await? == "t")
}

/// Replaces the settings that make `node` a primary or a standby.
fn configure(node: &Postgres, lines: &str) -> Result<(), Error> {
    node.account.give(&node.folder.write("data/postgresql.auto.conf", lines)?)
}

async fn reconfigure(node: &Postgres, lines: &str) -> Result<(), Error> {
    configure(node, lines)?;
    node.sql("SELECT pg_reload_conf()").await.map(drop)
}
