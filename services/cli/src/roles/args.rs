//! The arguments of the commands that run roles, and the roles that each of them names.

use std::net::SocketAddr;

use anyhow::Context;
use tokio::net::TcpListener;

use super::{Role, Roles};
use crate::servers;

const USUAL_OPS_ADDRESS: &str = "127.0.0.1:9464";

#[derive(Debug, Clone, clap::Args)]
pub struct OpsArgs {
    /// Address of /healthz, /readyz and /metrics [default: 127.0.0.1:9464, or a free port if that is taken]
    #[arg(long, env = "SECKILL_OPS_LISTEN", value_name = "IP:PORT", help_heading = "General",
          value_parser = seckill_api::listen_address)]
    pub ops_listen: Option<SocketAddr>,
}

impl OpsArgs {
    pub async fn listen(&self) -> anyhow::Result<TcpListener> {
        let listener = match self.ops_listen {
            Some(address) => TcpListener::bind(address).await,
            // Several roles on one machine should start without being told how.
            None => match TcpListener::bind(USUAL_OPS_ADDRESS).await {
                Err(_) => TcpListener::bind("127.0.0.1:0").await,
                usual => usual,
            },
        };
        listener.context("cannot listen on SECKILL_OPS_LISTEN; set it to a free address")
    }
}

/// Declares the arguments of a command as the slices of settings that it takes.
macro_rules! role_args {
    ($($name:ident { $($field:ident: $slice:ty),* })*) => {$(
        #[derive(Debug, clap::Args)]
        pub struct $name {
            $(#[command(flatten)] pub $field: $slice,)*
            #[command(flatten)]
            pub ops: OpsArgs,
        }
    )*};
}

role_args! {
    ApiArgs { api: seckill_api::Settings, postgres: seckill_ledger::Settings, redis: seckill_stock::Settings }
    RelayArgs { relay: seckill_relay::Settings, postgres: seckill_ledger::Settings, kafka: seckill_events::Settings }
    ConsumerArgs { postgres: seckill_ledger::Settings, kafka: seckill_events::Settings }
    ReconcilerArgs { reconciler: seckill_reconciler::Settings, drand: seckill_api::DrandChain, servers: servers::Servers }
    NotifierArgs {
        notifier: seckill_notifier::Settings, egress: seckill_egress::Settings,
        postgres: seckill_ledger::Settings, kafka: seckill_events::Settings
    }
    ServeArgs {
        api: seckill_api::Settings, relay: seckill_relay::Settings, notifier: seckill_notifier::Settings,
        reconciler: seckill_reconciler::Settings, console: seckill_console::Settings, servers: servers::Servers
    }
}

impl From<ApiArgs> for Roles {
    fn from(ApiArgs { api, postgres, redis, ops }: ApiArgs) -> Self {
        Self { command: "api", roles: vec![Role::Api(Box::new(api), redis)], postgres, ops }
    }
}

impl From<RelayArgs> for Roles {
    fn from(RelayArgs { relay, postgres, kafka, ops }: RelayArgs) -> Self {
        Self { command: "relay", roles: vec![Role::Relay(relay, kafka)], postgres, ops }
    }
}

impl From<ConsumerArgs> for Roles {
    fn from(ConsumerArgs { postgres, kafka, ops }: ConsumerArgs) -> Self {
        Self { command: "consumer", roles: vec![Role::Consumer(kafka)], postgres, ops }
    }
}

impl From<ReconcilerArgs> for Roles {
    fn from(ReconcilerArgs { reconciler, drand, servers, ops }: ReconcilerArgs) -> Self {
        let servers::Servers { postgres, redis, kafka } = servers;
        let role = Role::Reconciler(redis, kafka, Box::new((reconciler, drand.chain())));
        Self { command: "reconciler", roles: vec![role], postgres, ops }
    }
}

impl From<NotifierArgs> for Roles {
    fn from(NotifierArgs { notifier, egress, postgres, kafka, ops }: NotifierArgs) -> Self {
        let roles = vec![Role::Notifier(notifier, egress, kafka)];
        Self { command: "notifier", roles, postgres, ops }
    }
}

impl From<ServeArgs> for Roles {
    fn from(args: ServeArgs) -> Self {
        let has_console = args.console.place.console_listen.is_some();
        let mut all = Self::all(args);
        all.roles.retain(|role| has_console || !matches!(role, Role::Console(..)));
        all
    }
}

impl Roles {
    /// The console is among them, even if it has been given no address.
    pub fn all(
        ServeArgs { api, relay, reconciler, notifier, console, servers, ops }: ServeArgs,
    ) -> Self {
        let servers::Servers { postgres, redis, kafka } = servers;
        let draws = Box::new((reconciler, api.drand.chain()));
        let notifier = Role::Notifier(notifier, api.egress.clone(), kafka.clone());
        let secret = api.tokens.jwt_secret.clone();
        let roles = vec![
            Role::Api(Box::new(api), redis.clone()),
            Role::Relay(relay, kafka.clone()),
            Role::Consumer(kafka.clone()),
            Role::Reconciler(redis, kafka, draws),
            notifier,
            Role::Console(Box::new(console), secret),
        ];
        Self { command: "serve", roles, postgres, ops }
    }
}
