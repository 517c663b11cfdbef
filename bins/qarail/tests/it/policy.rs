//! `qarail policy explain`, and through it the stock agents' rules.

use anyhow::Result;
use qarail_config::{Config, Variables};
use qarail_policy::git::Landmarks;
use qarail_testkit::Scratch;

fn explain(scratch: &Scratch, question: &str) -> Result<(Option<i32>, String)> {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    let output = command.args(["policy", "explain"]).args(question.split(' ')).output()?;
    Ok((output.status.code(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

#[test]
fn answers_with_the_rule_and_changes_nothing() -> Result<()> {
    let scratch = Scratch::with_config("target: {layout: {backend: [api]}}")?;
    scratch.publish()?;
    scratch.git(&["switch", "--quiet", "--create", "fix/wide"])?;
    scratch.write("README.md", "")?;
    scratch.git(&["add", "README.md"])?;
    scratch.git(&["commit", "--quiet", "--message", "Edit"])?;

    for (question, code, words) in [
        ("FIXER write api/orders.py", 0, "allowed: `api/orders.py` is within the `write_paths`"),
        ("FIXER write qa/repro/a.py", 0, "costs no budget"),
        ("FIXER write api/auth.py", 1, "rule: forbidden_paths\nnext: leave it"),
        ("SOLO write api/../.env", 1, "rule: never_write"),
        ("SOLO write ../x", 1, "rule: inside_repository"),
        ("fixer branch fix/a", 0, "allowed"),
        ("FIXER branch heads/main", 1, "rule: protected_branch"),
        ("REPRODUCER push qa/repro/a", 1, "rule: may_open_pr"),
        ("FIXER push fix/a", 0, "no commit was judged"),
        ("FIXER push fix/wide", 1, "rule: write_paths"),
        ("SOLO push fix/wide", 0, "commits judged: 1"),
        ("FIXR write a", 2, "FIXER"),
    ] {
        let (exit, said) = explain(&scratch, question)?;
        assert_eq!(exit, Some(code), "{question}: {exit:?} {said}");
        assert!(said.contains(words), "{question}: {exit:?} {said}");
    }
    assert_eq!(scratch.git(&["status", "--short", "--ignored"])?, "");
    Ok(())
}

#[test]
fn the_stock_fixer_keeps_away_from_what_needs_a_person() -> Result<()> {
    let text = "target: {layout: {backend: [.], migrations: [sql/steps]}}";
    let fixer = Config::parse(text.as_bytes(), &Variables::default())?.agent("FIXER")?;
    let may_write =
        |path: &str| Landmarks::default().may_write(&fixer, &path.parse().unwrap()).is_ok();

    let refused = "shop/migrations/0001_initial.py alembic/versions/a1.py db/migrate/1_add.rb \
        src/main/resources/db/migration/V1__a.sql prisma/schema.prisma Data/Migrations/A.cs sql/steps/1.sql \
        api/auth.py api/auth/views.py web/useAuth.ts AuthController.java authentication.py oauth2.go \
        authorize.rb pages/api/[...nextauth].ts lib/authOptions.ts core/security.py WebSecurityConfig.java \
        LoginController.php app/controllers/sessions_controller.rb config/initializers/devise.rb \
        payments/refund.py BillingService.cs lib/stripe.ts config/secrets.yml \
        infra/main.py main.tf k8s/app.yaml charts/app/Chart.yaml Dockerfile api.Dockerfile serverless.yml \
        package.json web/package-lock.json yarn.lock pnpm-lock.yaml requirements-dev.txt \
        requirements/base.txt pyproject.toml poetry.lock Pipfile Cargo.toml go.mod Gemfile pom.xml \
        build.gradle.kts composer.json Api/Api.csproj";
    for path in refused.split_whitespace() {
        assert!(!may_write(path), "{path}");
    }
    let allowed = "api/authors.py api/author.py web/AuthorCard.tsx authors/views.py coauthors.py \
        authored_posts.rb authoring/editor.ts api/orders.py api/invoices.py api/logging.py \
        db/session.py web/StripedTable.tsx web/Chart.tsx src/infrastructure/orders_repo.py \
        api/packages.py api/designing.py api/assigning.py api/catalogindex.py api/lock.py";
    for path in allowed.split_whitespace() {
        assert!(may_write(path), "{path}");
    }
    Ok(())
}
