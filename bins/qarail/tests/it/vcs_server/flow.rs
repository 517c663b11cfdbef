//! The task verb `open_pr` on a forge, where it has to push first.

use anyhow::Result;
use qarail_config::Variables;
use qarail_context::{Code, Context, Options};
use qarail_flow_tools::{IWillWorkOn, NewTask, OpenPr, Operator};

use crate::vcs_server::github::{GitHub, TOKEN};
use crate::vcs_server::shop::Shop;

#[tokio::test]
async fn the_verb_pushes_and_opens_one_pull_request_however_often_it_is_called() -> Result<()> {
    let github = GitHub::start().await?;
    let api_url = github.data().api_url.clone();
    let shop = Shop::with_config(&format!(
        "vcs: {{backend: github, api_url: '{api_url}', repository: shop/api}}\n\
         agents: {{SOLO: {{flow_role: developer}}}}"
    ))?;
    let options = Options::builder().root(shop.root()).state(shop.state()).agent("SOLO");
    let solo =
        Context::open(options.variables(Variables::from_iter([("GITHUB_TOKEN", TOKEN)])).build())?;
    let task = NewTask::builder().title("Round once").ticket(shop.ticket(false).await?.parse()?);
    let id = Operator::new(&solo).await?.create(task.build()).await?.id;
    solo.call(IWillWorkOn::builder().task_id(id).plan("Round last").build()).await?;
    shop.run("switch --quiet --create fix/a")?;
    let open = || solo.call(OpenPr::builder().task_id(id).build());

    shop.commit_by_hand("api/a.py", "a\n")?;
    github.data().loses_replies = true;
    github.data().blind_searches = 2;
    let lost = open().await.err().map(|error| error.code());
    assert_eq!(lost, Some(Code::OutcomeUnknown));
    assert_eq!(open().await?.evidence["pr_number"], 1);
    assert_eq!(open().await?.more["repeated"], true);

    shop.commit_by_hand("api/a.py", "b\n")?;
    let head = shop.run("rev-parse HEAD")?;
    assert_eq!(open().await?.evidence["head"], head);
    assert_eq!(shop.run_remote("rev-parse fix/a")?, head);
    assert_eq!(github.data().pulls.len(), 1);
    github.finish()
}
