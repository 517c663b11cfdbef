-- A store of version 2: that of `store-1.sql`, after the programs of qarail 0.2 went on working in it.
-- Every later release has to open it and read it whole, so it is never edited.
-- FIXER's token: qarail_f5cb3d2ba4002874e99d2c26d3e7486ea095f31f279d61068cff04848d5e7e7e

BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    started_at TEXT NOT NULL
);
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (name),
    seq BIGINT NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    tool TEXT NOT NULL,
    correlation_id TEXT NOT NULL,
    detail TEXT NOT NULL,
    -- Covers this row and the hash before it in the run.
    hash TEXT NOT NULL,
    UNIQUE (run, seq)
);
CREATE TABLE envelopes (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX envelopes_by_run ON envelopes (run, agent);
CREATE TABLE replays (
    position INTEGER PRIMARY KEY,
    envelope TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX replays_by_envelope ON replays (envelope, position);
CREATE TABLE artifacts (
    run TEXT NOT NULL,
    name TEXT NOT NULL,
    asked_name TEXT NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (run, name)
);
CREATE INDEX artifacts_by_content ON artifacts (run, asked_name, digest);
CREATE TABLE records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE tickets (
    position INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    number BIGINT NOT NULL,
    status TEXT NOT NULL,
    restricted BIGINT NOT NULL,
    -- Title and body in lower case: SQL folds ASCII only.
    haystack TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (number, project)
);
CREATE INDEX tickets_by_status ON tickets (status, position);
CREATE TABLE ticket_terms (
    kind TEXT NOT NULL,
    term TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (kind, term, position)
);
CREATE TABLE filings (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    tracker TEXT NOT NULL,
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    state TEXT NOT NULL,
    identity TEXT NOT NULL,
    fingerprint TEXT,
    body TEXT NOT NULL
);
CREATE INDEX filings_by_run ON filings (run, agent, state);
CREATE INDEX filings_by_identity ON filings (identity);
CREATE INDEX filings_by_fingerprint ON filings (fingerprint);
CREATE TABLE tasks (
    number INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    queue TEXT NOT NULL,
    holder TEXT NOT NULL,
    claimed BIGINT NOT NULL,
    priority BIGINT NOT NULL,
    updated_at TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX tasks_by_queue ON tasks (queue, priority, number);
CREATE INDEX tasks_by_holder ON tasks (holder, claimed, priority, number);
CREATE INDEX tasks_by_status ON tasks (status, updated_at);
CREATE TABLE task_events (
    id INTEGER PRIMARY KEY,
    task BIGINT NOT NULL REFERENCES tasks (number),
    body TEXT NOT NULL
);
CREATE INDEX task_events_by_task ON task_events (task, id);
CREATE TABLE task_dependencies (
    needed BIGINT NOT NULL REFERENCES tasks (number),
    waiting BIGINT NOT NULL REFERENCES tasks (number),
    PRIMARY KEY (needed, waiting)
);
CREATE TABLE task_leases (
    agent TEXT PRIMARY KEY,
    renewed_at TEXT NOT NULL
);
CREATE VIRTUAL TABLE ticket_trigrams USING fts5 (
    haystack, content = '', columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
CREATE INDEX envelopes_maybe_restricted ON envelopes (position)
WHERE body LIKE '%"security_relevant":true%'
    OR body LIKE '%"class":"vulnerability"%' OR body LIKE '%"domain":"security"%';
CREATE INDEX ledger_of_work ON ledger (id)
WHERE kind IN ('ticket', 'filing', 'dry_run', 'replay', 'proof', 'vcs');
CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
    INSERT INTO ticket_trigrams (rowid, haystack) VALUES (new.position, new.haystack || '  ');
END;
CREATE VIRTUAL TABLE ticket_trigram_list USING fts5vocab (ticket_trigrams, instance);

INSERT INTO meta VALUES
('version', '2'),
('current_run', 'weekly');

INSERT INTO runs VALUES
(1, 'nightly', '2026-12-25T15:52:07.514433Z'),
(2, 'import', '2026-12-25T15:53:11.202377Z'),
(3, 'weekly', '2027-01-01T02:53:46.257853Z');

INSERT INTO ledger VALUES
(1, 'nightly', 1, '2026-12-25T15:52:07.659268Z', 'tool_call', 'SOLO', 'spin_up', 'e507ae04-0792-43c8-8651-674e606b5415', '{}', 'ae11c92abaef7a7f3fb5215dafbea7cdb31af87bfe26a9fb8581ec9f5ace28f9'),
(2, 'nightly', 2, '2026-12-25T15:52:17.107412Z', 'env', 'SOLO', 'spin_up', 'e507ae04-0792-43c8-8651-674e606b5415', '{"action":"spin_up","services":["api","db"],"problem":null}', '5ac2ca14c1b026f84b82ead129b3603cee80bd5871206abf266c36bda83797d5'),
(3, 'nightly', 3, '2026-12-25T15:52:17.312061Z', 'tool_call', 'SOLO', 'reset', '25628374-9ba1-4ba9-aa45-8caab2ad2572', '{}', '8853c176945f715d8b1f08211e2b9a4daf8641790b2dfabf05e81fb26c0f8a63'),
(4, 'nightly', 4, '2026-12-25T15:52:28.003560Z', 'env', 'SOLO', 'reset', '25628374-9ba1-4ba9-aa45-8caab2ad2572', '{"action":"reset","fixture":"default","flags":{"beta":true},"clock":"2026-03-01T09:00:00Z"}', 'f560710b1016aa37fb172afea9b460dc3c4745cf90a8108dce494b706f737c4d'),
(5, 'nightly', 5, '2026-12-25T15:52:28.143903Z', 'tool_call', 'SOLO', 'http_request', 'a42d189d-b0c7-497c-9871-3426a2232a02', '{}', '02f74f64319aa337a518e00c839327c757738dcb1ecc6d6871300909ec3ae872'),
(6, 'nightly', 6, '2026-12-25T15:52:28.386705Z', 'env', 'SOLO', 'http_request', 'a42d189d-b0c7-497c-9871-3426a2232a02', '{"action":"http_request","method":"GET","path":"/v1/orders/2","role":"admin","status":200}', '429b198336aa67054edfc4b47fa9254da33fff7064e5c0280fc64be8985a9f50'),
(7, 'nightly', 7, '2026-12-25T15:52:28.391093Z', 'env', 'SOLO', 'http_request', 'a42d189d-b0c7-497c-9871-3426a2232a02', '{"action":"http_request","method":"GET","path":"/v1/orders/{{id}}","role":"admin","status":200}', '058c831083f4cc985bd8accbd39afd010c07ab23038ce26f235b61e140791265'),
(8, 'nightly', 8, '2026-12-25T15:52:28.404214Z', 'check', 'SOLO', 'http_request', 'a42d189d-b0c7-497c-9871-3426a2232a02', '{"uri":"artifact://nightly/check-get-v1-orders-id.json","title":"GET /v1/orders/{{id}}","outcome":"fails","commit":"8899027f40b19fa4319edd3623be728e63c20759"}', '236fd64f55a16c9654af4e1c6d161fa5cd92c76ca6471ffab7aaa94e68dd9c42'),
(9, 'nightly', 9, '2026-12-25T15:52:28.432786Z', 'tool_call', 'SOLO', 'run_test', '57bc7a8b-c118-4c6a-8c5d-1454f04d05b6', '{}', '68a1e1a2c7ded750e3da8f67ae663d251df084c1bfbce4e489e0998ad1aaccb3'),
(10, 'nightly', 10, '2026-12-25T15:52:31.093225Z', 'check', 'SOLO', 'run_test', '57bc7a8b-c118-4c6a-8c5d-1454f04d05b6', '{"uri":"artifact://nightly/check-tests-test-shipping-py.json","title":"tests/test_shipping.py","outcome":"fails","commit":"8899027f40b19fa4319edd3623be728e63c20759"}', '1435cff29f4ef1928c30660398e1f80852a01dedf7ee19c3f618e061e11c4f6e'),
(11, 'nightly', 11, '2026-12-25T15:52:31.155848Z', 'tool_call', 'SOLO', 'check_contract', 'f89ddb59-d0b1-4a90-b314-7acda30fa990', '{}', '7da3e5839c75918f5a5be00fa1250b5d7911ac37f5039d4413a926991eaf0042'),
(12, 'nightly', 12, '2026-12-25T15:52:31.233295Z', 'check', 'SOLO', 'check_contract', 'f89ddb59-d0b1-4a90-b314-7acda30fa990', '{"uri":"artifact://nightly/check-get-v1-invoices.json","title":"GET /v1/invoices","outcome":"fails","commit":"8899027f40b19fa4319edd3623be728e63c20759"}', 'd4078e5f72da944376d6758577e54e107801372466c09147d8d41644adf4abcc'),
(13, 'nightly', 13, '2026-12-25T15:52:31.268584Z', 'tool_call', 'SOLO', 'http_request', '2669ba7c-2485-4820-b139-4ce59d1fe01f', '{}', 'f6225301df0149bda48c8226bf29dcb5b5fa3113c9fe465c9f6344c7d3762c3a'),
(14, 'nightly', 14, '2026-12-25T15:52:31.296370Z', 'env', 'SOLO', 'http_request', '2669ba7c-2485-4820-b139-4ce59d1fe01f', '{"action":"http_request","method":"GET","path":"/v1/orders/1","role":null,"status":401}', 'd01b1b622935502f371929866dd481528b1ad84e253cda16265cb46bf240d3ab'),
(15, 'nightly', 15, '2026-12-25T15:52:31.304690Z', 'artifact', 'SOLO', 'http_request', '2669ba7c-2485-4820-b139-4ce59d1fe01f', '{"uri":"artifact://nightly/check-get-v1-orders-1.json","title":"GET /v1/orders/1","outcome":"passes","commit":"8899027f40b19fa4319edd3623be728e63c20759"}', '49fe044a07fc00afb53fcf871188eb71219844e2a4136d52c350c65c723e541b'),
(16, 'nightly', 16, '2026-12-25T15:52:31.334862Z', 'tool_call', 'SOLO', 'put_artifact', 'df585b38-5659-4d32-9bb8-3264b83fd428', '{}', 'e102b2babcc9dabefaa06b76e86d6c8f4ad34e660d8003ffc8ffda95ecff603d'),
(17, 'nightly', 17, '2026-12-25T15:52:31.354810Z', 'artifact', 'SOLO', 'put_artifact', 'df585b38-5659-4d32-9bb8-3264b83fd428', '{"uri":"artifact://nightly/order.txt","bytes":13}', 'c945111a4b2bfb5d553ba1295aec3001816d0de38722537f8894718af233b49e'),
(18, 'nightly', 18, '2026-12-25T15:52:31.389022Z', 'tool_call', 'SOLO', 'emit_envelope', '9215214f-8e39-41f9-83ba-e6b59d161726', '{}', '947a38ecd15cdde9065e4deec6a9757ba0d2aa87b5a1d7f70d634c6f22e745e5'),
(19, 'nightly', 19, '2026-12-25T15:52:31.408397Z', 'envelope', 'SOLO', 'emit_envelope', '9215214f-8e39-41f9-83ba-e6b59d161726', '{"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","domain":"api","severity":"major","confidence":0.9,"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5"}', '81d5855a247495cad034ecbc86ff027f7144e6381ebe1c7611f3e52e276bbeb7'),
(20, 'nightly', 20, '2026-12-25T15:52:31.434945Z', 'tool_call', 'SOLO', 'create_issue', 'b18a07c6-e840-452f-958e-86413f49f89f', '{}', '8a31b490f7571a752d1a6ead0442160b42c257d84fed42687cd2bd6b2040089c'),
(21, 'nightly', 21, '2026-12-25T15:52:31.459475Z', 'ticket', 'SOLO', 'create_issue', 'b18a07c6-e840-452f-958e-86413f49f89f', '{"action":"created","key":"QA-1","project":"QA","severity":"major","restricted":false,"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","count":1,"cap":25,"filing":"fda1277d77eb4704ab691e499562f39e","distinct":false,"regression_of":null}', '703a927b0e68f49c838bb89709553b86c257817e355ac2a82747e2973f7a2e20'),
(22, 'nightly', 22, '2026-12-25T15:52:31.480704Z', 'tool_call', 'SOLO', 'emit_envelope', 'd5478883-788a-4a79-a884-a8354d551934', '{}', 'c2999d76fbd8dc67a29a95978e23d39a80a35f14146ddda24714940971844ba1'),
(23, 'nightly', 23, '2026-12-25T15:52:31.492805Z', 'envelope', 'SOLO', 'emit_envelope', 'd5478883-788a-4a79-a884-a8354d551934', '{"envelope_id":"4bf7149f-3ab8-456e-928f-b71563eeb5cf","domain":"api","severity":"major","confidence":0.9,"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5"}', '33587833a84554e4b434befbdbc268ef7df74961979fd4bf47b19c78629b1ca5'),
(24, 'nightly', 24, '2026-12-25T15:52:31.514827Z', 'tool_call', 'SOLO', 'create_issue', 'ed64167b-1452-4df2-8ca3-bbfde8c43f63', '{}', '2a44b80afae1a8893c7270dcb40e8342379ae249967f12e19f8a7a8a4d03556e'),
(25, 'nightly', 25, '2026-12-25T15:52:31.538401Z', 'filing', 'SOLO', 'create_issue', 'ed64167b-1452-4df2-8ca3-bbfde8c43f63', '{"action":"duplicate","key":"QA-1","envelope_id":"4bf7149f-3ab8-456e-928f-b71563eeb5cf","occurrences":2}', '7b339b51649afcd1d7cb77532d2bda55c55d72870e52a7e93c56468e6dddcaa6'),
(26, 'nightly', 26, '2026-12-25T15:52:31.543538Z', 'tool_error', 'SOLO', 'create_issue', 'ed64167b-1452-4df2-8ca3-bbfde8c43f63', '{"error":"duplicate","reason":"this defect is `QA-1` already, which is `open`"}', '88dd15a0cb0ac4091c6a6407fefffaa8224674f866c6559b644d9cb029e7a26a'),
(27, 'nightly', 27, '2026-12-25T15:52:31.571026Z', 'tool_call', 'SOLO', 'create_issue', '38781d3a-0dd9-4693-940a-61f27998bdb3', '{}', '92e712839c0fe55198e58141e35c5f443c7f29f6bd3d01405a9b930957a0dba0'),
(28, 'nightly', 28, '2026-12-25T15:52:31.588645Z', 'ticket', 'SOLO', 'create_issue', '38781d3a-0dd9-4693-940a-61f27998bdb3', '{"action":"created","key":"SEC-2","project":"SEC","severity":null,"restricted":true,"envelope_id":null,"count":2,"cap":25,"filing":"d767e34798264bab947e13dbad2e8328","distinct":false,"regression_of":null}', 'a7f87ea63a8af2aed12cb158379f8744b67a64c2969e43af5e3f90aba8cf6f18'),
(29, 'nightly', 29, '2026-12-25T15:52:31.605240Z', 'tool_call', 'ONCE', 'create_issue', '7900f481-dd1a-4bcd-a5b4-d8e7ee9dd2a1', '{}', '3ccc91845a48868145c0bd6526eaffd7e66977a2b40cdd1a50c5a55390751655'),
(30, 'nightly', 30, '2026-12-25T15:52:31.624007Z', 'ticket', 'ONCE', 'create_issue', '7900f481-dd1a-4bcd-a5b4-d8e7ee9dd2a1', '{"action":"created","key":"QA-3","project":"QA","severity":null,"restricted":false,"envelope_id":null,"count":1,"cap":1,"filing":"427d9bcbb1844413807c493d1aacc17e","distinct":false,"regression_of":null}', 'a2743cf8651290cbccc872ed7680977845bf211e931a92af92927559f0b4b07b'),
(31, 'nightly', 31, '2026-12-25T15:52:31.650359Z', 'tool_call', 'ONCE', 'create_issue', '0e3a7b4b-344f-42f9-98d6-e61adf53b62e', '{}', 'c8c2a11e4ba1cbf430b552c76329cd54f48dbbf2117fadccc388a0e40c0688bd'),
(32, 'nightly', 32, '2026-12-25T15:52:31.668172Z', 'escalation', 'ONCE', 'create_issue', '0e3a7b4b-344f-42f9-98d6-e61adf53b62e', '{"reason":"ticket cap reached","cap":1}', 'f153c4fc994261e851d59a3c4c998e41d64833d9fd2f4fed8f833d5dc8341019'),
(33, 'nightly', 33, '2026-12-25T15:52:31.671435Z', 'denial', 'ONCE', 'create_issue', '0e3a7b4b-344f-42f9-98d6-e61adf53b62e', '{"reason":"agent `ONCE` has reached its cap of 1 tickets a run","rule":"max_tickets_per_run"}', '2aeee8d4e621ca3837ca5f62134f590aec35bdeae3897bc6aa10938dc2c3c9c6'),
(34, 'nightly', 34, '2026-12-25T15:52:31.687449Z', 'tool_call', 'SOLO', 'create_issue', '59e8180c-d68e-406e-aa54-b3182b03eb68', '{}', '1ee303750dd04b4a7b9b7584378f54062b334f431971e58cb1a4efdfc857326c'),
(35, 'nightly', 35, '2026-12-25T15:52:31.705298Z', 'dry_run', 'SOLO', 'create_issue', '59e8180c-d68e-406e-aa54-b3182b03eb68', '{"action":"create_issue","key":"QA-9003","project":"QA","severity":null,"restricted":false,"envelope_id":null,"count":3,"cap":25,"filing":"c194bde911ba487e8680c60b6066e1f6","distinct":false,"regression_of":null,"title":"A rehearsal","labels":["agent-found","repo-shop"]}', '5afc1cf3012a03f0f2452fcadd776a983b3435252b824fb7c449f2448249ed14'),
(36, 'nightly', 36, '2026-12-25T15:52:31.731578Z', 'tool_call', 'SOLO', 'link', 'af023750-3e99-4edc-89a4-366621db1977', '{}', '89e4fd7d9c042ad292f5a0f652a25ad7bb662e2d209243458d8a84d74e82d360'),
(37, 'nightly', 37, '2026-12-25T15:52:31.742939Z', 'ticket', 'SOLO', 'link', 'af023750-3e99-4edc-89a4-366621db1977', '{"action":"linked","key":"QA-3","to":"QA-1","type":"relates"}', '1e0678a182157dd03f2f4b54dc9b9f5060a836a64f9057bda156b60a27888cba'),
(38, 'nightly', 38, '2026-12-25T15:52:31.772037Z', 'tool_call', 'SOLO', 'comment', '37fcb350-4e92-44b5-b49f-9b6ccb981e23', '{}', 'a538f9ef7834f87775e17974f533c59c7ba2d77ed845c8ad289a18d130f47a83'),
(39, 'nightly', 39, '2026-12-25T15:52:31.785734Z', 'ticket', 'SOLO', 'comment', '37fcb350-4e92-44b5-b49f-9b6ccb981e23', '{"action":"commented","key":"QA-1","comment":"Seen twice."}', 'aad7dddab477162db84cdd93e84d93f890278a287b6324623ba352f03a79206e'),
(40, 'nightly', 40, '2026-12-25T15:52:31.822940Z', 'tool_call', 'SOLO', 'replay', '05d4d0d7-31cf-41f3-94c8-2d56b824e95b', '{}', '84595e0dcdbfe2e79a1817cc832bf47923da31826d188c37d394730aabbbb35e'),
(41, 'nightly', 41, '2026-12-25T15:52:36.764790Z', 'replay', 'SOLO', 'replay', '05d4d0d7-31cf-41f3-94c8-2d56b824e95b', '{"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","ticket":"QA-1","outcome":"fails","runs":2,"flake_rate":0.0,"commit":"8899027f40b19fa4319edd3623be728e63c20759","branch":"main","red":true,"altered":[]}', '5f7bdf11f61067796e6e2eda135eeebddac1a68f4165afd82c144387ca9a2bb9'),
(42, 'nightly', 42, '2026-12-25T15:52:36.856163Z', 'task', 'OPERATOR', 'task', 'f01e2a18-97fe-47a9-a9fd-531e7e2e7b4e', '{"action":"new","task":"T-1","status":"pending","holder":null,"reason":null}', 'fe5b5b9a9ab9cfefa75f9cf53e194774d141729ecf2952a97ad2d7562356d4a5'),
(43, 'nightly', 43, '2026-12-25T15:52:36.928482Z', 'task', 'OPERATOR', 'task', 'f9cb6aab-4ec4-4d46-8e30-2240c0f93c58', '{"action":"new","task":"T-2","status":"pending","holder":null,"reason":null}', '6c40576a19e90b9e6f754945da01aa8754b9ee2002d4f714e674d67c1d52c91d'),
(44, 'nightly', 44, '2026-12-25T15:52:36.986865Z', 'task', 'OPERATOR', 'task', '5669ab01-0de1-45f0-aea4-b44c78015759', '{"action":"new","task":"T-3","status":"pending","holder":null,"reason":null}', '16c9e537daa166c2dcb3d4f92981d00e6c101020c7f263d12e4ca01ce13662d1'),
(45, 'nightly', 45, '2026-12-25T15:52:37.024746Z', 'tool_call', 'SOLO', 'i_will_work_on', 'e1d376c5-c659-44ce-aef8-12d1ea5a6e1b', '{}', '51bab1f552b0a1394f8d9790d0bfc55d48c1c4b90ec4001ef42fd05382e76eef'),
(46, 'nightly', 46, '2026-12-25T15:52:37.057603Z', 'task', 'SOLO', 'i_will_work_on', 'e1d376c5-c659-44ce-aef8-12d1ea5a6e1b', '{"action":"i_will_work_on","task":"T-1","status":"in_progress","holder":"SOLO","reason":null}', '49d3f41c934d03e2bd949c555030a55bc806f95a20e69ccd17912126a8674c85'),
(47, 'nightly', 47, '2026-12-25T15:52:37.076046Z', 'ticket', 'SOLO', 'i_will_work_on', 'e1d376c5-c659-44ce-aef8-12d1ea5a6e1b', '{"action":"transitioned","key":"QA-1","status":"in_progress","comment":"Task T-1 is now `in_progress`."}', '7db51c35a432d0121fef4c7b143fefff8bb274014e48a15cc9919501d6d3711c'),
(48, 'nightly', 48, '2026-12-25T15:52:37.164712Z', 'tool_call', 'SOLO', 'create_branch', '776ddc54-0a60-4135-909c-ba3ee74c3f92', '{}', 'd18b2bc5ff62dbac782aa76ed75ab41cdc5fd6f801cd4c18bf25c02fd3d1f4e4'),
(49, 'nightly', 49, '2026-12-25T15:52:37.243616Z', 'vcs', 'SOLO', 'create_branch', '776ddc54-0a60-4135-909c-ba3ee74c3f92', '{"action":"create_branch","branch":"fix/shipping","base":"HEAD","ticket":"QA-1"}', '5c79e5909885304a4b47a3bd6e4e58a6064dfb9d9f68b7710c57bcecc739cd71'),
(50, 'nightly', 50, '2026-12-25T15:52:37.296300Z', 'tool_call', 'SOLO', 'edit_file', 'b6ec3a36-73ae-4b0b-80b4-d5246f122e9f', '{}', '1f6920b062e385b2b796bf9e6abe19141460d3414b082eb832629d06f4a8ad13'),
(51, 'nightly', 51, '2026-12-25T15:52:37.336804Z', 'vcs', 'SOLO', 'edit_file', 'b6ec3a36-73ae-4b0b-80b4-d5246f122e9f', '{"action":"edit_file","path":"api/orders.py","branch":"fix/shipping"}', 'c668452808478cad50d81bd0002fe4c8fce7e34545bc95b62dbe571a2c6592b8'),
(52, 'nightly', 52, '2026-12-25T15:52:37.435316Z', 'tool_call', 'SOLO', 'commit', '60b83886-5b6a-481f-9bed-be298ef598b4', '{}', 'a63186b267fb8f06c2210e1d8e2ceafa1e8238ef9d18f6520d9a5775b7fcefdb'),
(53, 'nightly', 53, '2026-12-25T15:52:37.607656Z', 'vcs', 'SOLO', 'commit', '60b83886-5b6a-481f-9bed-be298ef598b4', '{"action":"commit","branch":"fix/shipping","sha":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","files":["api/orders.py"]}', 'b76db470cbdb03784084a3bcf4477f1e0ce3b4016ac3962de446c156cf81596b'),
(54, 'nightly', 54, '2026-12-25T15:52:37.636787Z', 'tool_call', 'SOLO', 'replay', 'f9c57601-0532-4ce1-92de-213aec7ca3b9', '{}', 'e909a39e7859b98efe3dc5a16de1c3b9193743f838ad673c920df56e362970d8'),
(55, 'nightly', 55, '2026-12-25T15:52:51.321048Z', 'env', 'SOLO', 'replay', 'f9c57601-0532-4ce1-92de-213aec7ca3b9', '{"action":"spin_up","services":["api","db"],"problem":null}', '1795114abf11d81d0464d92a5ea4b660c6934ed5e906c635dc35ba669932af18'),
(56, 'nightly', 56, '2026-12-25T15:53:10.326703Z', 'replay', 'SOLO', 'replay', 'f9c57601-0532-4ce1-92de-213aec7ca3b9', '{"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","ticket":"QA-1","outcome":"passes","runs":2,"flake_rate":0.0,"commit":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","branch":"fix/shipping","red":false,"altered":[]}', '82b31d7270ca8a06d687d876182e6a797a6626902f018529538c69e10248617e'),
(57, 'nightly', 57, '2026-12-25T15:53:10.412365Z', 'tool_call', 'SOLO', 'push', '2ebcffcb-c1d4-435e-858f-6f4b4d23c704', '{}', 'eb322f512148c21c2a7652395c18fc9dbd826fe0a4a1dfc27f69e3fc078f6e94'),
(58, 'nightly', 58, '2026-12-25T15:53:10.495746Z', 'vcs', 'SOLO', 'push', '2ebcffcb-c1d4-435e-858f-6f4b4d23c704', '{"action":"push","branch":"fix/shipping","sha":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","remote":"origin"}', 'fd46a8ff1c7c00d2824cb0b4ad5aaf422f02fffa97f780819feaa113dabcf767'),
(59, 'nightly', 59, '2026-12-25T15:53:10.541463Z', 'tool_call', 'SOLO', 'open_pr', 'd0423208-ad39-44ff-9eb4-c1f92dba8a55', '{}', '154cbb78d27eae2b8b102c85b0cdd78a6f5c4c6cdaa5da78b10400e5b9536e2f'),
(60, 'nightly', 60, '2026-12-25T15:53:10.613530Z', 'vcs', 'SOLO', 'open_pr', 'd0423208-ad39-44ff-9eb4-c1f92dba8a55', '{"action":"open_pr","branch":"fix/shipping","head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main","ticket":"QA-1","number":null,"url":null,"opened":false,"existing":false,"verified":true,"proof":"Proof: red, then green.\n\n- Red: `GET /v1/orders/{{id}}` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `/total_cents: expected 4100, got 5100`\n- Red: `tests/test_shipping.py` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100`\n- Green: all 2 checks passed 2 of 2 runs at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n- See it again: `qarail replay QA-1`"}', 'aade20d8417dbc18aa03a102ca562f9c64dd179154e43689d2190c44fc31203c'),
(61, 'nightly', 61, '2026-12-25T15:53:10.620938Z', 'ticket', 'SOLO', 'open_pr', 'd0423208-ad39-44ff-9eb4-c1f92dba8a55', '{"action":"noted","key":"QA-1","comment":"Ready for review: branch `fix/shipping` at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n\nProof: red, then green.\n\n- Red: `GET /v1/orders/{{id}}` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `/total_cents: expected 4100, got 5100`\n- Red: `tests/test_shipping.py` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100`\n- Green: all 2 checks passed 2 of 2 runs at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n- See it again: `qarail replay QA-1`"}', 'a428f569b2d5d96a7ad4f565d3a05c25c0479f7b6867d39e76224753759052ee'),
(62, 'nightly', 62, '2026-12-25T15:53:10.630341Z', 'task', 'SOLO', 'open_pr', 'd0423208-ad39-44ff-9eb4-c1f92dba8a55', '{"action":"open_pr","task":"T-1","status":"in_progress","holder":"SOLO","reason":null}', '244b006bb600be3974982c0376b21416d282ed46f933b48b2609ec2a8bf84436'),
(63, 'nightly', 63, '2026-12-25T15:53:10.654750Z', 'tool_call', 'SOLO', 'i_am_done', '40bc9214-8e78-4476-8041-3defa0def75f', '{}', '152e89867d14a78ec39e9b7ba9e60d507d09287ed2f7c7e26c6d20be42319841'),
(64, 'nightly', 64, '2026-12-25T15:53:10.678596Z', 'task', 'SOLO', 'i_am_done', '40bc9214-8e78-4476-8041-3defa0def75f', '{"action":"i_am_done","task":"T-1","status":"awaiting_qa","holder":null,"reason":null}', '95dac08d5618ee05cf8c7baf7a6d92b93e0199adac57dbf25b96baa063792411'),
(65, 'nightly', 65, '2026-12-25T15:53:10.686632Z', 'ticket', 'SOLO', 'i_am_done', '40bc9214-8e78-4476-8041-3defa0def75f', '{"action":"transitioned","key":"QA-1","status":"in_review","comment":"Task T-1 is now `awaiting_qa`."}', '3ab85a07ff5a644fc84f1f36196287aa08e5365b1ee3b14c490544bd8e2466bc'),
(66, 'nightly', 66, '2026-12-25T15:53:10.712674Z', 'tool_call', 'QA', 'claim_review', 'd3fb5161-2d13-4198-a11b-a7457862a95c', '{}', '195696ecf2e137355ec6ad16eae1d7a0437f64223a4e7e7f52896fba14e4e038'),
(67, 'nightly', 67, '2026-12-25T15:53:10.716874Z', 'task', 'QA', 'claim_review', 'd3fb5161-2d13-4198-a11b-a7457862a95c', '{"action":"claim_review","task":"T-1","status":"awaiting_qa","holder":"QA","reason":null}', '8727a7756cfe7e71e336d29bf131101a11dbcf37a2ba3eeaa2f4131938ee9504'),
(68, 'nightly', 68, '2026-12-25T15:53:10.756367Z', 'tool_call', 'QA', 'fail', '71c39738-5fc7-4d89-9674-53ce8f728938', '{}', 'd4261f531c284e77def215c853015e512e0552bdcd84b66631dd128f7d10c68a'),
(69, 'nightly', 69, '2026-12-25T15:53:10.769718Z', 'task', 'QA', 'fail', '71c39738-5fc7-4d89-9674-53ce8f728938', '{"action":"fail","task":"T-1","status":"needs_revision","holder":"SOLO","reason":null}', 'd5a841e8fae4d335d31086b8ebec4b12b712f15a605df38a54ce0dc65cf68978'),
(70, 'nightly', 70, '2026-12-25T15:53:10.800681Z', 'tool_call', 'PM', 'i_will_plan', '410eb2d2-f787-4dd9-93a5-b5c2d4d45056', '{}', 'ee0183570ad391c9ea5f8156b3d8a6679e74510d7f18caf9e1beaf69d408f873'),
(71, 'nightly', 71, '2026-12-25T15:53:10.817948Z', 'task', 'PM', 'i_will_plan', '410eb2d2-f787-4dd9-93a5-b5c2d4d45056', '{"action":"i_will_plan","task":"T-2","status":"in_progress","holder":"PM","reason":null}', '76d0bc872d1afcc940d55225350aa0bc1afc2b873edf5bb03d5267e94d89078d'),
(72, 'nightly', 72, '2026-12-25T15:53:10.847993Z', 'tool_call', 'PM', 'delegate', 'cdd56e5e-8ca4-4fc2-a5c5-76e6c7d1f788', '{}', '318e561c8c0c0568005e41b55f94abf49532143d5e4920c7c7894ced460d1def'),
(73, 'nightly', 73, '2026-12-25T15:53:10.863195Z', 'task', 'PM', 'delegate', 'cdd56e5e-8ca4-4fc2-a5c5-76e6c7d1f788', '{"action":"new","task":"T-4","status":"pending","holder":"DEV","reason":null}', 'a83bebe24b1e68ea737e5e26708cea3d0dd9916a2f7d18af51bc53c63f145c86'),
(74, 'nightly', 74, '2026-12-25T15:53:10.864068Z', 'task', 'PM', 'delegate', 'cdd56e5e-8ca4-4fc2-a5c5-76e6c7d1f788', '{"action":"delegate","task":"T-2","status":"in_progress","holder":"PM","reason":null}', '4aafde4cc5cc244f8a6bf60a3080c282b23b26a43f12580a8ec586957b94324d'),
(75, 'nightly', 75, '2026-12-25T15:53:10.893417Z', 'tool_call', 'DEV', 'i_will_work_on', '21f38290-af11-4b20-b33f-875248ea3e03', '{}', '3886e441fe028fb8a5812ba56240c517dab4dbcf6fd675be5b76145d6394e011'),
(76, 'nightly', 76, '2026-12-25T15:53:10.910321Z', 'task', 'DEV', 'i_will_work_on', '21f38290-af11-4b20-b33f-875248ea3e03', '{"action":"i_will_work_on","task":"T-4","status":"in_progress","holder":"DEV","reason":null}', 'fb39e68a22bcc6472fd00464d771272c4723be3338eaba3a29a3b039f988821b'),
(77, 'nightly', 77, '2026-12-25T15:53:10.936576Z', 'tool_call', 'DEV', 'i_am_blocked', 'ed0d9e65-10b6-4a4b-9dd4-ea0201c87877', '{}', 'ad46c9c3b624f5632ec6d6b50bca87238d5f594e79f4bcf061402497f3c00872'),
(78, 'nightly', 78, '2026-12-25T15:53:10.957766Z', 'task', 'DEV', 'i_am_blocked', 'ed0d9e65-10b6-4a4b-9dd4-ea0201c87877', '{"action":"i_am_blocked","task":"T-4","status":"blocked","holder":"DEV","reason":null}', 'ba5410e3a418b77909ae6467fd4b4e2038618fbfd3d2ba7cada85159f2415bee'),
(79, 'nightly', 79, '2026-12-25T15:53:11.005850Z', 'tool_call', 'DEV', 'i_am_done', '8d5284a2-6135-4b58-9a2d-97b5ae1fb11b', '{}', '88286ec893d0f566156c41db14c5185174a5470883168561acf694e6392e8945'),
(80, 'nightly', 80, '2026-12-25T15:53:11.035812Z', 'tool_error', 'DEV', 'i_am_done', '8d5284a2-6135-4b58-9a2d-97b5ae1fb11b', '{"error":"invalid_state","reason":"`T-4` is `blocked` and held by `DEV`, and `i_am_done` applies to `in_progress`"}', '3c5da8464e61b42e8a8d45e277fc1bb01ef449bcdc3c07bd8d3d494e6b05dc93'),
(81, 'nightly', 81, '2026-12-25T15:53:11.064637Z', 'tool_call', 'SOLO', 'write_file', '6266fc4d-74d9-4184-8d71-0b53c828bb5b', '{}', 'b7323fcb0ba796cb51f2fe4247157a3b37c0934f2c79382d3502aa5958d4e8b9'),
(82, 'nightly', 82, '2026-12-25T15:53:11.086074Z', 'vcs', 'SOLO', 'write_file', '6266fc4d-74d9-4184-8d71-0b53c828bb5b', '{"action":"write_file","path":"api/notes.txt","branch":"fix/shipping"}', '3f6f4913146e63118c8ae2361e74cf1ba5465959f1c8072eee17e863e6b12ab8'),
(83, 'nightly', 83, '2026-12-25T15:53:11.144401Z', 'tool_call', 'SOLO', 'delete_file', 'f7324fbd-07b4-419a-9d0d-5d7aa859330a', '{}', 'a8ddd099f0a79165fb2e0072b36fcc3f819b44acdd778e990b523d34752b0d8c'),
(84, 'nightly', 84, '2026-12-25T15:53:11.158286Z', 'tool_error', 'SOLO', 'delete_file', 'f7324fbd-07b4-419a-9d0d-5d7aa859330a', '{"error":"not_found","reason":"there is no file `absent`"}', '931640fe297591d8f70fb3201b4a909b60c87cb220ee631fa43a2d2f7d1a443a'),
(85, 'import', 1, '2026-12-25T15:53:11.202702Z', 'ticket', 'OPERATOR', 'import', '67088d21-6787-40e1-859e-1baa426c13e1', '{"action":"imported","key":"CORVID-9","envelope_id":null,"restricted":false}', '42dac59c0d95177e12535190258c9dc94eb19671af3c882b69f614ce3dd6d517'),
(86, 'import', 2, '2026-12-25T15:53:11.239700Z', 'tool_call', 'SOLO', 'spin_up', '29a93fa1-87e8-4259-bb0a-b22511c4a3af', '{}', 'a5bf2158ef015a5ea3bee28d2d72c94223ebae6336183523dc7d7c9627d7c6a5'),
(87, 'import', 3, '2026-12-25T15:53:28.443145Z', 'env', 'SOLO', 'spin_up', '29a93fa1-87e8-4259-bb0a-b22511c4a3af', '{"action":"spin_up","services":["api","db"],"problem":null}', 'e898134672cb8d33c79dc836db22939eea07b5eea2584475d57c5c02249422f5'),
(88, 'weekly', 1, '2027-01-01T02:53:46.407931Z', 'tool_call', 'SOLO', 'spin_up', 'e94fb0c1-b210-4e85-9885-731ca8f273b9', '{}', 'c064901e46aeb90315a427e70e71fa5cd8439534e84121b241d90855984c06e7'),
(89, 'weekly', 2, '2027-01-01T02:53:49.005492Z', 'env', 'SOLO', 'spin_up', 'e94fb0c1-b210-4e85-9885-731ca8f273b9', '{"action":"spin_up","services":["app"],"problem":null}', 'eb69a1214142539b80ac055cec2ee209fe76ae16e06dc420383f396474d81792'),
(90, 'weekly', 3, '2027-01-01T02:53:49.022099Z', 'tool_call', 'SOLO', 'seed', 'd86566f0-d46d-498a-8449-b44c06587f0b', '{}', '71f414096e16a56dc7deda68a2d8819607d963ff81f8f731d84fada133672eb1'),
(91, 'weekly', 4, '2027-01-01T02:53:50.254216Z', 'env', 'SOLO', 'seed', 'd86566f0-d46d-498a-8449-b44c06587f0b', '{"action":"seed","fixture":"default","rows":{}}', '11e730bec1b951ac0db3de76d7d339d98132fc1437c831442991c38263a652dd'),
(92, 'weekly', 5, '2027-01-01T02:53:50.397187Z', 'tool_call', 'SOLO', 'explore', 'aa221d2a-2c73-4c0b-9956-eb2514bd87f3', '{}', 'c9eac70b5533af8d2bb4572850352e507b0371bcb4c03f49a74758740058f5f8'),
(93, 'weekly', 6, '2027-01-01T02:53:53.965710Z', 'check', 'SOLO', 'explore', 'aa221d2a-2c73-4c0b-9956-eb2514bd87f3', '{"uri":"artifact://weekly/check-get-v1-orders.json","title":"GET /v1/orders","outcome":"fails","commit":"443f75583875ed0d73847b8ab9d952684f2662bc"}', 'c1ba6b97b6f8bac7f585dacb13b37a7063c50de912003a11900335a60ca751ec'),
(94, 'weekly', 7, '2027-01-01T02:53:53.976657Z', 'check', 'SOLO', 'explore', 'aa221d2a-2c73-4c0b-9956-eb2514bd87f3', '{"uri":"artifact://weekly/check-get-v1-invoices.json","title":"GET /v1/invoices","outcome":"fails","commit":"443f75583875ed0d73847b8ab9d952684f2662bc"}', '0761a8dbc824d0d0c9bb7f39be2ffe2eea5aa55ad6d894b74a913e623ee97e27'),
(95, 'weekly', 8, '2027-01-01T02:53:53.983448Z', 'check', 'SOLO', 'explore', 'aa221d2a-2c73-4c0b-9956-eb2514bd87f3', '{"uri":"artifact://weekly/check-get-v1-summary.json","title":"GET /v1/summary","outcome":"fails","commit":"443f75583875ed0d73847b8ab9d952684f2662bc"}', '18d07a9d648db67343bdcd3c1605aea1f5228eb618096e3225d51e01a6312b4a'),
(96, 'weekly', 9, '2027-01-01T02:53:54.001226Z', 'exploration', 'SOLO', 'explore', 'aa221d2a-2c73-4c0b-9956-eb2514bd87f3', '{"operations":8,"reached":7,"requests":167,"seed":1,"findings":[{"kind":"contract","endpoint":"GET /v1/orders","summary":"its reply breaks the description in the header `X-Total-Count`: expected a value"},{"kind":"contract","endpoint":"GET /v1/invoices","summary":"its reply breaks the description at `/items/0/currency`: expected this required property, got nothing"},{"kind":"contract","endpoint":"GET /v1/summary","summary":"its reply breaks the description at `/outstanding_cents`: expected integer, got a string"}]}', 'e47c32d9440caaa4ff42aa96543d001da916e64732205709fce6d05e80b62818'),
(97, 'weekly', 10, '2027-01-01T02:53:54.045924Z', 'tool_call', 'SOLO', 'check_contract', '60939f9c-6ad3-4ac5-ad65-e93030f5c467', '{}', '5671270884a732585abcab9c96140bdf161e950d9a4d32ade47b6b25b5693c54'),
(98, 'weekly', 11, '2027-01-01T02:53:54.136079Z', 'check', 'SOLO', 'check_contract', '60939f9c-6ad3-4ac5-ad65-e93030f5c467', '{"uri":"artifact://weekly/check-get-v1-summary-02.json","title":"GET /v1/summary","outcome":"fails","commit":"443f75583875ed0d73847b8ab9d952684f2662bc"}', '3344ec4c979571532ba08738e9048ff118538b6edcbbe7bbd1c97f1db623618d'),
(99, 'weekly', 12, '2027-01-01T02:53:54.170017Z', 'tool_call', 'SOLO', 'http_request', '61472bc3-4746-4316-972a-fd25aff4432d', '{}', '56b1a34e7aa61760d909fa7b6e5e7f303a2e9b3ba120a18f134799aeb4ef19f5'),
(100, 'weekly', 13, '2027-01-01T02:53:54.208667Z', 'env', 'SOLO', 'http_request', '61472bc3-4746-4316-972a-fd25aff4432d', '{"action":"http_request","method":"GET","path":"/v1/invoices/1","role":"outsider","status":200}', 'bb73f2d3a0cedc94bde369a35a723fa41522f4ecb817c042be9f56e72e2f1efa'),
(101, 'weekly', 14, '2027-01-01T02:53:54.228214Z', 'check', 'SOLO', 'http_request', '61472bc3-4746-4316-972a-fd25aff4432d', '{"uri":"artifact://weekly/check-get-v1-invoices-1.json","title":"GET /v1/invoices/1","outcome":"fails","commit":"443f75583875ed0d73847b8ab9d952684f2662bc"}', '226f18c6656ba83b51df03731a45de9738b130d6c6fe8f03a8394e66562a45b8'),
(102, 'weekly', 15, '2027-01-01T02:53:54.247441Z', 'tool_call', 'SOLO', 'tear_down', '10695156-1627-4fe7-ba38-77470e1baadc', '{}', '98573f156730826ed7b07eaf74bfcf54f24df91ed3646669eb50ad1dfa7a311c'),
(103, 'weekly', 16, '2027-01-01T02:53:54.410209Z', 'env', 'SOLO', 'tear_down', '10695156-1627-4fe7-ba38-77470e1baadc', '{"action":"tear_down","removed":["process app"]}', '6d18c939c13986169e8b69af1659ceeeb4d25de4563960fab3b20c8caef11380'),
(104, 'weekly', 17, '2027-01-01T02:53:54.451398Z', 'tool_call', 'SOLO', 'emit_envelope', 'fe175a98-f686-4c77-8d17-2504de6e3880', '{}', '0d3c653b5f96dcfb3cd2076a693d67d1cb9f8789cdc2e7d26fd22566a6a80d52'),
(105, 'weekly', 18, '2027-01-01T02:53:54.476665Z', 'envelope', 'SOLO', 'emit_envelope', 'fe175a98-f686-4c77-8d17-2504de6e3880', '{"envelope_id":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","domain":"api","severity":"major","confidence":0.95,"fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7"}', '5d905bd788a48297118c5816a140c8fe4b35cdaffb2579e6aa542b9172b5c478'),
(106, 'weekly', 19, '2027-01-01T02:53:54.530656Z', 'tool_call', 'SOLO', 'create_issue', 'cb3c35df-7d7b-4d82-9b5c-17e15a39278d', '{}', '466f0ae2d9010f976534a5d83deef8dab139743924e3cc2f37ae5460d03a8295'),
(107, 'weekly', 20, '2027-01-01T02:53:54.569876Z', 'ticket', 'SOLO', 'create_issue', 'cb3c35df-7d7b-4d82-9b5c-17e15a39278d', '{"action":"created","key":"QA-13","project":"QA","severity":"major","restricted":false,"envelope_id":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","count":1,"cap":25,"filing":"8b04ed843157426e89ef672039ac4840","distinct":false,"regression_of":null}', '8b784e1e3692c5a0cab0f61963a8e101dbbfefdea4a0bc084358633c8ea0e323'),
(108, 'weekly', 21, '2027-01-01T02:53:54.666477Z', 'tool_call', 'SOLO', 'create_branch', 'd66507af-6cc5-4d61-98d7-632e8d60552c', '{}', '6a40f7e09f072ec9bae6c7f1d9f16fb5a5376a3b665c640227e8e7851df01e9c'),
(109, 'weekly', 22, '2027-01-01T02:53:54.849929Z', 'vcs', 'SOLO', 'create_branch', 'd66507af-6cc5-4d61-98d7-632e8d60552c', '{"action":"create_branch","branch":"fix/count","base":"main","ticket":"QA-13"}', '83356914ba0b49f0ab7955c30611ed19bfb2110d1b7b313ca1910f88cf12e658'),
(110, 'weekly', 23, '2027-01-01T02:53:54.905513Z', 'tool_call', 'SOLO', 'write_file', 'e1ea91d5-09c6-4518-a426-ec003bf48aa9', '{}', 'c769402d71f7b2271a309de7c96d1fcdd2ecb55535daa8af2610a88900394850'),
(111, 'weekly', 24, '2027-01-01T02:53:55.013216Z', 'vcs', 'SOLO', 'write_file', 'e1ea91d5-09c6-4518-a426-ec003bf48aa9', '{"action":"write_file","path":"api/orders.py","branch":"fix/count"}', '13bf7503de8d7bbaf44f91e6f230fb62993f46c356ef1880da57160408caa48c'),
(112, 'weekly', 25, '2027-01-01T02:53:55.055260Z', 'tool_call', 'SOLO', 'commit', '36821792-6db0-46cb-8677-969e594b4e0c', '{}', '994ed5769c61152dc40a2f17d28f8929ebca618c114246c57795a1f6b744144f'),
(113, 'weekly', 26, '2027-01-01T02:53:55.237503Z', 'vcs', 'SOLO', 'commit', '36821792-6db0-46cb-8677-969e594b4e0c', '{"action":"commit","branch":"fix/count","sha":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","files":["api/orders.py","qa/checks/qa-13-get-v1-orders.yaml"]}', '25a369de40153b061895138920fff39c4c103f1a4de6b02c34f95157bac582d0'),
(114, 'weekly', 27, '2027-01-01T02:53:55.257450Z', 'tool_call', 'SOLO', 'prove', '7328e390-a40e-42dd-aa90-e281475fde1b', '{}', 'f2d0254193a76c6a138be8c5e787dd0505f16d03dfc851bb877ca94c22594713'),
(115, 'weekly', 28, '2027-01-01T02:54:03.474547Z', 'proof', 'SOLO', 'prove', '7328e390-a40e-42dd-aa90-e281475fde1b', '{"ticket":"QA-13","branch":"fix/count","base":"443f75583875ed0d73847b8ab9d952684f2662bc","head":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","verdict":"proven","reasons":[],"checks":["artifact://weekly/check-get-v1-orders.json"]}', 'f60c51ab7e2a00ae2dafbbcf2e29526f5802a183fafddbfc4a03c23a6cb6667b'),
(116, 'weekly', 29, '2027-01-01T02:54:03.543145Z', 'tool_call', 'SOLO', 'sync_branch', '42e58d36-200b-46b3-b03e-07a4081d0ee8', '{}', 'f4249dd3883f1deb71ad2369c4ef4ee980db99a1185d104667aaedf287db0575'),
(117, 'weekly', 30, '2027-01-01T02:54:03.619675Z', 'vcs', 'SOLO', 'sync_branch', '42e58d36-200b-46b3-b03e-07a4081d0ee8', '{"action":"sync_branch","branch":"fix/count","with":"main","conflicts":[]}', '2fdc4bf863f1446dd6e95160ed49c87f766c4db7438527551b1257251930bad5'),
(118, 'weekly', 31, '2027-01-01T02:54:03.664063Z', 'tool_call', 'SOLO', 'push', 'c5cb3382-4e8f-49ab-932f-dac243d1fa57', '{}', 'da97c61389983b04839df1fd4c34ce0bd37af404541191c5f21f2a7d6adabb41'),
(119, 'weekly', 32, '2027-01-01T02:54:03.789355Z', 'vcs', 'SOLO', 'push', 'c5cb3382-4e8f-49ab-932f-dac243d1fa57', '{"action":"push","branch":"fix/count","sha":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","remote":"origin"}', '96127f552253902474523349dc6116e81eb98d6adb41de26e2509932f1e67e67'),
(120, 'weekly', 33, '2027-01-01T02:54:03.835526Z', 'tool_call', 'SOLO', 'open_pr', '705d32d7-4855-4c1f-a300-66877bb71625', '{}', '1013fa61582b85995c5e16a3c83798619bb5d787c1c4ef8546a777ebdba09b4a'),
(121, 'weekly', 34, '2027-01-01T02:54:03.905532Z', 'vcs', 'SOLO', 'open_pr', '705d32d7-4855-4c1f-a300-66877bb71625', '{"action":"open_pr","branch":"fix/count","head":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","base":"main","ticket":"QA-13","number":null,"url":null,"opened":false,"existing":false,"verified":true,"proof":"**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged 080d1fa132 against 443f755838 with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove 443f75583875ed0d73847b8ab9d952684f2662bc..080d1fa132a9615ddf4ef3a85e98c9fae4d14901`","verdict":"proven","external":false}', '355eaa10e8bf5241409a55831d81cc83ab3da029f33b5c83db6e928995d14c22'),
(122, 'weekly', 35, '2027-01-01T02:54:03.910264Z', 'ticket', 'SOLO', 'open_pr', '705d32d7-4855-4c1f-a300-66877bb71625', '{"action":"noted","key":"QA-13","comment":"Ready for review: branch `fix/count` at 080d1fa132a9615ddf4ef3a85e98c9fae4d14901\n\n**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged 080d1fa132 against 443f755838 with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove 443f75583875ed0d73847b8ab9d952684f2662bc..080d1fa132a9615ddf4ef3a85e98c9fae4d14901`"}', '55f0482d9e7ec0685c0feca9f69e696c9d91c0ac326c3cb6c34ac0ee70a84cc3'),
(123, 'weekly', 36, '2027-01-01T02:54:03.953299Z', 'tool_call', 'SOLO', 'write_file', 'c23136d9-05d5-4bc6-aca4-347a879c266f', '{}', 'a803b6acdafcfd5e06c6f2f02c1b60941760f90106d88a7071f0eb85712403a5'),
(124, 'weekly', 37, '2027-01-01T02:54:04.043901Z', 'vcs', 'SOLO', 'write_file', 'c23136d9-05d5-4bc6-aca4-347a879c266f', '{"action":"write_file","path":"api/notes.txt","branch":"fix/count"}', 'e9e47e04add51fc3bdd8db2891469b88a83c0ce02beffbf8c76d548dd42cc3e6'),
(125, 'weekly', 38, '2027-01-01T02:54:04.097098Z', 'tool_call', 'SOLO', 'emit_envelope', 'c47337b6-70f0-4957-acd9-25bba4e257c0', '{}', '14f3610055ff0125b054dedf392a165c1618204e9ce945fb0b1d19ea1346c935'),
(126, 'weekly', 39, '2027-01-01T02:54:04.129964Z', 'envelope', 'SOLO', 'emit_envelope', 'c47337b6-70f0-4957-acd9-25bba4e257c0', '{"envelope_id":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","domain":"api","severity":"major","confidence":0.95,"fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759"}', 'd8ee67c847ad1db3554ac82b9f4f65b9b919a8fcdc1e08c67459a65e24ba633b'),
(127, 'weekly', 40, '2027-01-01T02:54:04.169945Z', 'tool_call', 'SOLO', 'create_issue', 'bd1cf061-9ffd-44b1-8baa-d690dd29e7dd', '{}', '9dcfdd41882e300bdbd2893d0221f993fab86bfedb3d6568b1abca7831200258'),
(128, 'weekly', 41, '2027-01-01T02:54:04.195331Z', 'ticket', 'SOLO', 'create_issue', 'bd1cf061-9ffd-44b1-8baa-d690dd29e7dd', '{"action":"created","key":"SEC-14","project":"SEC","severity":"major","restricted":true,"envelope_id":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","count":2,"cap":25,"filing":"3eb6577d37c348beb3970572fb5f44e5","distinct":false,"regression_of":null}', 'ebe7aa5d885dd5fcf51ba5140579bbdf85354473c91ea02a0a5459baf68bcbe7'),
(129, 'weekly', 42, '2027-01-01T02:54:04.249321Z', 'tool_call', 'SOLO', 'create_branch', '7806cd5a-ca6a-40c5-9dc1-00fc758ca13b', '{}', 'e27b77eaf8966fd103f4bb14691dc9c7286d51a3f30bd9ba78f38a3dc9f3c4d5'),
(130, 'weekly', 43, '2027-01-01T02:54:04.385443Z', 'vcs', 'SOLO', 'create_branch', '7806cd5a-ca6a-40c5-9dc1-00fc758ca13b', '{"action":"create_branch","branch":"fix/tenant","base":"main","ticket":"SEC-14"}', '80e472a1ca0f4020df10b2de593d75e88c47190c8a17ef1314a546e0f086888b'),
(131, 'weekly', 44, '2027-01-01T02:54:04.421119Z', 'tool_call', 'SOLO', 'write_file', 'd5b0cf09-5292-4f66-a59e-dfd874481618', '{}', '1cd9fc59fcb061c128f8abebc0bf84f69ff131b6dcf34b1dbfe542d77b3bbc1d'),
(132, 'weekly', 45, '2027-01-01T02:54:04.476392Z', 'vcs', 'SOLO', 'write_file', 'd5b0cf09-5292-4f66-a59e-dfd874481618', '{"action":"write_file","path":"api/invoices.py","branch":"fix/tenant"}', '924e016949c31ce51e084d9bed000f486a617bf9eee7f1f47a03d396e2e4f71f'),
(133, 'weekly', 46, '2027-01-01T02:54:04.506010Z', 'tool_call', 'SOLO', 'commit', '818d20df-e09f-43ab-83ae-dffe49d62438', '{}', 'f2c6ee0efafc59656769b543248ac71b668d57ba96298d3edd9bb0865cc0ac60'),
(134, 'weekly', 47, '2027-01-01T02:54:04.634112Z', 'vcs', 'SOLO', 'commit', '818d20df-e09f-43ab-83ae-dffe49d62438', '{"action":"commit","branch":"fix/tenant","sha":"f8eb7bec9e0d993cb20f19f99bb12293b4b5eea7","files":["api/invoices.py"]}', 'af2baa563352a8a77f9bddc038a48c2198b576b95a838927629faa9691f89ae6');

INSERT INTO envelopes VALUES
(1, '76effd34-1f09-4580-ab93-523d0694a1f5', 'nightly', 'SOLO', '{"envelope_version":"1.0","id":"76effd34-1f09-4580-ab93-523d0694a1f5","run_id":"nightly","discovered_by":"SOLO","discovered_at":"2026-12-25T15:52:31.398974Z","domain":"api","class":"bug","title":"Shipping is charged for each item","summary":"Order 2 totals 5100, not 4100.","location":{"service":"api","paths":["api/orders.py"],"endpoint":"GET /v1/orders/{order_id}","ui_route":null,"commit_sha":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72"},"evidence":[{"type":"test_output","uri":"artifact://nightly/check-get-v1-orders-id.json","note":""},{"type":"test_output","uri":"artifact://nightly/check-tests-test-shipping-py.json","note":""},{"type":"log","uri":"artifact://nightly/order.txt","note":"The total"}],"reproduction":{"status":"not_reproducible","environment":{"branch":"main","fixture":"default","flags":{"beta":true}},"steps":["Read order 2"],"failing_test":null,"flake_rate":0.0,"verified_by":"SOLO"},"impact":{"user_facing":true,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.9,"suggested_owner":{"component":"orders","team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","similar_to":[],"occurrence_count":2},"jira":{"key":"QA-1","project":"QA","status":"open"}}'),
(2, '4bf7149f-3ab8-456e-928f-b71563eeb5cf', 'nightly', 'SOLO', '{"envelope_version":"1.0","id":"4bf7149f-3ab8-456e-928f-b71563eeb5cf","run_id":"nightly","discovered_by":"SOLO","discovered_at":"2026-12-25T15:52:31.484035Z","domain":"api","class":"bug","title":"Shipping is charged for each item","summary":"Again.","location":{"service":"api","paths":["api/orders.py"],"endpoint":"GET /v1/orders/{order_id}","ui_route":null,"commit_sha":"8899027f40b19fa4319edd3623be728e63c20759"},"evidence":[{"type":"test_output","uri":"artifact://nightly/check-get-v1-orders-id.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{"beta":true}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.9,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","similar_to":[],"occurrence_count":1},"jira":{"key":null,"project":null,"status":null}}'),
(3, '1f96afbc-4c09-4d2e-bc85-8076335d2e23', 'weekly', 'SOLO', '{"envelope_version":"1.0","id":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","run_id":"weekly","discovered_by":"SOLO","discovered_at":"2027-01-01T02:53:54.453945Z","domain":"api","class":"bug","title":"Orders lack their count","summary":"The required header `X-Total-Count` is sent under another name.","location":{"service":null,"paths":[],"endpoint":"GET /v1/orders","ui_route":null,"commit_sha":"443f75583875ed0d73847b8ab9d952684f2662bc"},"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-orders.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.95,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","similar_to":[],"occurrence_count":1},"jira":{"key":"QA-13","project":"QA","status":"open"}}'),
(4, 'd7ee94bd-a888-4b06-80d4-b4cbc2090ba2', 'weekly', 'SOLO', '{"envelope_version":"1.0","id":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","run_id":"weekly","discovered_by":"SOLO","discovered_at":"2027-01-01T02:54:04.10547Z","domain":"api","class":"bug","title":"An outsider reads an invoice","summary":"One tenant can read another''s invoice.","location":{"service":null,"paths":[],"endpoint":"GET /v1/invoices/{invoice_id}","ui_route":null,"commit_sha":"443f75583875ed0d73847b8ab9d952684f2662bc"},"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-invoices-1.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":true,"frequency_estimate":""},"severity":"major","confidence":0.95,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","similar_to":[],"occurrence_count":1},"jira":{"key":"SEC-14","project":"SEC","status":"open"}}');

INSERT INTO replays VALUES
(1, '76effd34-1f09-4580-ab93-523d0694a1f5', '{"at":"2026-12-25T15:52:36.758761Z","agent":"SOLO","revision":{"commit":"8899027f40b19fa4319edd3623be728e63c20759","tree":"ef29719bea1ebc5edbef5fe046e39b92addee60b","branch":"main","is_baseline":true,"tests":{}},"is_external":false,"pinned":"b22004368ff431c28f584bc82090625a","altered":[],"checks":[{"uri":"artifact://nightly/check-get-v1-orders-id.json","title":"GET /v1/orders/{{id}}","runs":2,"failures":2,"failed":["request 2, GET /v1/orders/{{id}}"],"passed":["request 1, GET /v1/orders/2","the items of request 1, GET /v1/orders/2","the items of request 2, GET /v1/orders/{{id}}"],"reasons":["`/total_cents`: expected 4100, got 5100"]},{"uri":"artifact://nightly/check-tests-test-shipping-py.json","title":"tests/test_shipping.py","runs":2,"failures":2,"failed":["tests.test_shipping::test_shipping_is_charged_once"],"passed":[],"reasons":["tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100"]}]}'),
(2, '76effd34-1f09-4580-ab93-523d0694a1f5', '{"at":"2026-12-25T15:53:10.297746Z","agent":"SOLO","revision":{"commit":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","tree":"9b0363c20e3ebe125d72c6c6908722a0bd5344ee","branch":"fix/shipping","is_baseline":false,"tests":{}},"is_external":false,"pinned":"b22004368ff431c28f584bc82090625a","altered":[],"checks":[{"uri":"artifact://nightly/check-get-v1-orders-id.json","title":"GET /v1/orders/{{id}}","runs":2,"failures":0,"failed":[],"passed":["request 1, GET /v1/orders/2","request 2, GET /v1/orders/{{id}}","the items of request 1, GET /v1/orders/2","the items of request 2, GET /v1/orders/{{id}}"],"reasons":[]},{"uri":"artifact://nightly/check-tests-test-shipping-py.json","title":"tests/test_shipping.py","runs":2,"failures":0,"failed":[],"passed":["tests.test_shipping::test_shipping_is_charged_once"],"reasons":[]}]}');

INSERT INTO artifacts VALUES
('nightly', 'check-get-v1-invoices.json', 'check-get-v1-invoices.json', 'check', '11952c677a49684779899e56da3654f1a6b0a53f1b92ddc72a7df8398e473fe2', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/invoices",
    "steps": [
      {
        "role": "admin",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/invoices",
          "query": [],
          "headers": {
            "accept": "application/json"
          },
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 200
            },
            "content": [
              {
                "media_type": "application/json",
                "schema": {
                  "$schema": "https://json-schema.org/draft/2020-12/schema",
                  "type": "object",
                  "required": [
                    "items"
                  ],
                  "properties": {
                    "items": {
                      "type": "array",
                      "items": {
                        "$ref": "#/$defs/Invoice-0"
                      }
                    }
                  },
                  "$defs": {
                    "Invoice-0": {
                      "type": "object",
                      "required": [
                        "amount_cents",
                        "currency",
                        "due_on",
                        "id",
                        "order_id",
                        "overdue",
                        "paid"
                      ],
                      "properties": {
                        "amount_cents": {
                          "type": "integer"
                        },
                        "currency": {
                          "type": "string"
                        },
                        "due_on": {
                          "type": "string",
                          "format": "date"
                        },
                        "id": {
                          "type": "integer"
                        },
                        "order_id": {
                          "type": "integer"
                        },
                        "overdue": {
                          "type": "boolean"
                        },
                        "paid": {
                          "type": "boolean"
                        }
                      }
                    }
                  }
                },
                "collection": "/items"
              }
            ]
          }
        ],
        "inconclusive": {
          "401": "the credentials were not accepted",
          "429": "the application is limiting the rate of calls"
        }
      },
      {
        "role": null,
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/invoices",
          "query": [],
          "headers": {
            "accept": "application/json"
          },
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 401,
              "max": 401
            }
          },
          {
            "status": {
              "min": 403,
              "max": 403
            }
          }
        ],
        "inconclusive": {
          "429": "the application is limiting the rate of calls"
        }
      }
    ]
  },
  "conditions": {
    "commit": "8899027f40b19fa4319edd3623be728e63c20759",
    "branch": "main",
    "fixture": "default",
    "flags": {
      "beta": true
    },
    "clock": "2026-03-01T09:00:00Z",
    "pins": {
      "seed/fixtures.sql": "d548f21a3637eb1c6e7dc2482e4d5195"
    }
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "required",
          "pointer": "/items/0/currency",
          "expected": "this required property",
          "actual": null,
          "message": "`/items/0/currency`: expected this required property, got nothing"
        },
        {
          "kind": "required",
          "pointer": "/items/1/currency",
          "expected": "this required property",
          "actual": null,
          "message": "`/items/1/currency`: expected this required property, got nothing"
        }
      ],
      "violation_count": 2,
      "empty_collection": false
    },
    {
      "status": 401,
      "violations": [],
      "violation_count": 0,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('nightly', 'check-get-v1-orders-1.json', 'check-get-v1-orders-1.json', 'server', 'a4e5cb059b3689d75b289cce5aba5aef4f5e6aac2236ae77cc35c5d083d868d9', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/orders/1",
    "steps": [
      {
        "role": null,
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/orders/1",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 401,
              "max": 401
            }
          }
        ],
        "inconclusive": {}
      }
    ]
  },
  "conditions": {
    "commit": "8899027f40b19fa4319edd3623be728e63c20759",
    "branch": "main",
    "fixture": "default",
    "flags": {
      "beta": true
    },
    "clock": "2026-03-01T09:00:00Z",
    "pins": {
      "seed/fixtures.sql": "d548f21a3637eb1c6e7dc2482e4d5195"
    }
  },
  "outcome": "passes",
  "observed": [
    {
      "status": 401,
      "violations": [],
      "violation_count": 0,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('nightly', 'check-get-v1-orders-id.json', 'check-get-v1-orders-id.json', 'check', 'cd008c25539852bf7c31c937c34bab0b72033b93e0f8a48e34d61929b503e09c', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/orders/{{id}}",
    "steps": [
      {
        "role": "admin",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/orders/2",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 399
            }
          }
        ],
        "inconclusive": {},
        "sets_up": true,
        "save": {
          "id": "/id"
        }
      },
      {
        "role": "admin",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/orders/{{id}}",
          "query": [
            [
              "view",
              "full"
            ]
          ],
          "headers": {
            "accept": "application/json"
          },
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 200
            },
            "content": [
              {
                "media_type": "application/json",
                "schema": true
              }
            ],
            "values": {
              "/total_cents": 4100
            }
          }
        ],
        "inconclusive": {}
      }
    ]
  },
  "conditions": {
    "commit": "8899027f40b19fa4319edd3623be728e63c20759",
    "branch": "main",
    "fixture": "default",
    "flags": {
      "beta": true
    },
    "clock": "2026-03-01T09:00:00Z",
    "pins": {
      "seed/fixtures.sql": "d548f21a3637eb1c6e7dc2482e4d5195"
    }
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [],
      "violation_count": 0,
      "empty_collection": false
    },
    {
      "status": 200,
      "violations": [
        {
          "kind": "value",
          "pointer": "/total_cents",
          "expected": "4100",
          "actual": 5100,
          "message": "`/total_cents`: expected 4100, got 5100"
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('nightly', 'check-tests-test-shipping-py.json', 'check-tests-test-shipping-py.json', 'check', 'bf47e70ef12b45c25e443acdb70fc9f624d98306a3432e197d8fb40aad59b76d', CAST('{
  "tests": {
    "version": 1,
    "name": "api",
    "selector": "tests/test_shipping.py",
    "role": null,
    "source": null
  },
  "conditions": {
    "commit": "8899027f40b19fa4319edd3623be728e63c20759",
    "branch": "main",
    "fixture": "default",
    "flags": {
      "beta": true
    },
    "clock": "2026-03-01T09:00:00Z",
    "pins": {
      "pyproject.toml": "16713d02c4751fb02221a274d20fe9f3",
      "seed/fixtures.sql": "d548f21a3637eb1c6e7dc2482e4d5195",
      "target.tests.api": "ed7334f407eadca66ffde305a793d20e",
      "tests/conftest.py": "c760706ebd2cdc3d75f2979dbf11c312",
      "tests/test_shipping.py": "1d87035a701ee8d3c3475127efd3a350"
    }
  },
  "outcome": "fails",
  "failed": {
    "tests.test_shipping::test_shipping_is_charged_once": "assert 5100 == 4100"
  },
  "output": "F                                                                        [100%]\n=================================== FAILURES ===================================\n________________________ test_shipping_is_charged_once _________________________\n\nadmin = <starlette.testclient.TestClient object at 0x7fa0dd337310>\n\n    def test_shipping_is_charged_once(admin):\n>       assert admin.get(\"/v1/orders/2\").json()[\"total_cents\"] == 4100\nE       assert 5100 == 4100\n\ntests/test_shipping.py:2: AssertionError\n=========================== short test summary info ============================\nFAILED tests/test_shipping.py::test_shipping_is_charged_once - assert 5100 ==...\n1 failed in 0.66s"
}' AS BLOB)),
('nightly', 'order.txt', 'order.txt', 'agent', '94e34da83c177dc31b177b9a0d754bf39b891b401abdce29f51324d294be4754', CAST('Größe: 5100' AS BLOB)),
('weekly', 'check-get-v1-invoices-1.json', 'check-get-v1-invoices-1.json', 'check', '72abbec4c1b5403d1bf873ebcc2cbd08318dd16ab3f5d90bc9518ef1161ec775', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/invoices/1",
    "steps": [
      {
        "role": "outsider",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/invoices/1",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 404,
              "max": 404
            }
          }
        ],
        "inconclusive": {}
      }
    ]
  },
  "conditions": {
    "commit": "443f75583875ed0d73847b8ab9d952684f2662bc",
    "branch": "main",
    "fixture": "default",
    "flags": {},
    "clock": null,
    "pins": {}
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "status",
          "pointer": "",
          "expected": "404",
          "actual": 200,
          "message": "the status: expected 404, got 200"
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('weekly', 'check-get-v1-invoices.json', 'check-get-v1-invoices.json', 'check', '37ced3207c21e2995e3eb39592f5962c99f343e68cb5484e78ccfd269187def4', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/invoices",
    "steps": [
      {
        "role": "outsider",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/invoices",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 299
            },
            "content": [
              {
                "media_type": "*/*",
                "schema": {
                  "properties": {
                    "items": {
                      "items": {
                        "required": [
                          "currency"
                        ]
                      }
                    }
                  }
                },
                "collection": "/items"
              }
            ]
          }
        ],
        "inconclusive": {
          "401": "the credentials were not accepted",
          "429": "the application is limiting the rate of calls"
        }
      }
    ]
  },
  "conditions": {
    "commit": "443f75583875ed0d73847b8ab9d952684f2662bc",
    "branch": "main",
    "fixture": "default",
    "flags": {},
    "clock": null,
    "pins": {}
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "required",
          "pointer": "/items/0/currency",
          "expected": "this required property",
          "actual": null,
          "message": "`/items/0/currency`: expected this required property, got nothing"
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('weekly', 'check-get-v1-orders.json', 'check-get-v1-orders.json', 'check', 'd5dd5e8d73da041d9ac5ce48d19efda5817c99b6045b735f1f6c35219ca5c789', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/orders",
    "steps": [
      {
        "role": "outsider",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/orders",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 200
            },
            "headers": [
              {
                "name": "X-Total-Count",
                "required": true,
                "schema": {
                  "$schema": "https://json-schema.org/draft/2020-12/schema",
                  "type": "integer"
                }
              }
            ]
          },
          {
            "status": {
              "min": 200,
              "max": 299
            }
          }
        ],
        "inconclusive": {
          "401": "the credentials were not accepted",
          "429": "the application is limiting the rate of calls"
        }
      }
    ]
  },
  "conditions": {
    "commit": "443f75583875ed0d73847b8ab9d952684f2662bc",
    "branch": "main",
    "fixture": "default",
    "flags": {},
    "clock": null,
    "pins": {}
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "header",
          "pointer": "",
          "expected": "a value",
          "actual": null,
          "message": "the header `X-Total-Count`: expected a value, got nothing"
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('weekly', 'check-get-v1-summary-02.json', 'check-get-v1-summary.json', 'check', '61e0219cc3c39f4856a634e782bed517c5bf4829fc0591cc8842ade60c9e8e20', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/summary",
    "steps": [
      {
        "role": "admin",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/summary",
          "query": [],
          "headers": {
            "accept": "application/json"
          },
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 200
            },
            "content": [
              {
                "media_type": "application/json",
                "schema": {
                  "$schema": "https://json-schema.org/draft/2020-12/schema",
                  "type": "object",
                  "required": [
                    "as_of",
                    "outstanding_cents",
                    "unpaid_invoices"
                  ],
                  "properties": {
                    "as_of": {
                      "type": "string",
                      "format": "date"
                    },
                    "outstanding_cents": {
                      "type": "integer"
                    },
                    "unpaid_invoices": {
                      "type": "integer"
                    }
                  }
                }
              }
            ]
          }
        ],
        "inconclusive": {
          "401": "the credentials were not accepted",
          "403": "no `role` was given, so one was picked",
          "429": "the application is limiting the rate of calls"
        }
      },
      {
        "role": null,
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/summary",
          "query": [],
          "headers": {
            "accept": "application/json"
          },
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 401,
              "max": 401
            }
          },
          {
            "status": {
              "min": 403,
              "max": 403
            }
          }
        ],
        "inconclusive": {
          "429": "the application is limiting the rate of calls"
        }
      }
    ]
  },
  "conditions": {
    "commit": "443f75583875ed0d73847b8ab9d952684f2662bc",
    "branch": "main",
    "fixture": "default",
    "flags": {},
    "clock": null,
    "pins": {}
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "type",
          "pointer": "/outstanding_cents",
          "expected": "integer",
          "actual": "4100",
          "message": "`/outstanding_cents`: expected integer, got \"4100\""
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    },
    {
      "status": 401,
      "violations": [],
      "violation_count": 0,
      "empty_collection": false
    }
  ]
}' AS BLOB)),
('weekly', 'check-get-v1-summary.json', 'check-get-v1-summary.json', 'check', 'f9948def4f19cb257c05f9f759b0860d59e42ede6202ec8252dcfc1475e9bf47', CAST('{
  "check": {
    "version": 1,
    "title": "GET /v1/summary",
    "steps": [
      {
        "role": "outsider",
        "token_place": {
          "in": "header",
          "name": "Authorization",
          "prefix": "Bearer "
        },
        "request": {
          "method": "GET",
          "path": "/v1/summary",
          "query": [],
          "headers": {},
          "body": null
        },
        "expect": [
          {
            "status": {
              "min": 200,
              "max": 299
            },
            "content": [
              {
                "media_type": "*/*",
                "schema": {
                  "properties": {
                    "outstanding_cents": {
                      "type": "integer"
                    }
                  }
                }
              }
            ]
          }
        ],
        "inconclusive": {
          "401": "the credentials were not accepted",
          "429": "the application is limiting the rate of calls"
        }
      }
    ]
  },
  "conditions": {
    "commit": "443f75583875ed0d73847b8ab9d952684f2662bc",
    "branch": "main",
    "fixture": "default",
    "flags": {},
    "clock": null,
    "pins": {}
  },
  "outcome": "fails",
  "observed": [
    {
      "status": 200,
      "violations": [
        {
          "kind": "type",
          "pointer": "/outstanding_cents",
          "expected": "integer",
          "actual": "18500",
          "message": "`/outstanding_cents`: expected integer, got \"18500\""
        }
      ],
      "violation_count": 1,
      "empty_collection": false
    }
  ]
}' AS BLOB));

INSERT INTO records VALUES
('fingerprint', 'sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7', '{}'),
('fingerprint', 'sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759', '{}'),
('occurrences', 'local QA-1', '2'),
('restricted_work', '25c17f42081974f5b98fe87a737dbc13c71bb0dd', '{}'),
('restricted_work', 'f8eb7bec9e0d993cb20f19f99bb12293b4b5eea7', '{}'),
('stack', 'import
/tmp/qarail-0.1/shop', '{"stack":"qarail-shop-0be204c356a0","working":null,"last_fixture":null,"pristine":{"mark":"727:727:","began":{"secs_since_epoch":1798213991,"nanos_since_epoch":421407709}},"reconnects":null,"built":"6992a062fe61e644aed1d57d83477e48"}'),
('stack', 'nightly
/tmp/qarail-0.1/shop', '{"stack":"qarail-shop-c7cb32c14abd","working":null,"last_fixture":"default","pristine":null,"reconnects":"sha256:d33fb534fcbe0409979183a422ac3dac27d146e60152e56129728cfdeb9ca945 c7278f7222aa5bb53ba8a788c69f5e0accdc3cceca068fdcfb18a5aa90785738","built":"c7d4ca1361824494fd0cf735206b2f24"}'),
('stack', 'weekly
/tmp/qarail-0.2/shop', '{"stack":"qarail-shop-8bbcc3f94631","working":null,"last_fixture":null,"pristine":null,"reconnects":null,"built":null}'),
('stage', 'import
/tmp/qarail-0.1/shop', '{"api_url":"http://127.0.0.1:36041","branch":"fix/shipping","fixture":null,"fixture_pins":{},"flags":{},"clock":null}'),
('stage', 'nightly
/tmp/qarail-0.1/shop', '{"api_url":"http://127.0.0.1:34815","branch":"fix/shipping","fixture":"default","fixture_pins":{"seed/fixtures.sql":"d548f21a3637eb1c6e7dc2482e4d5195"},"flags":{"beta":true},"clock":"2026-03-01T09:00:00Z"}'),
('stage', 'weekly
/tmp/qarail-0.2/shop', '{"api_url":null,"branch":null,"fixture":null,"wipes":2,"fixture_pins":{},"flags":{},"clock":null}'),
('symptom', '4b620eb4cf26da225ba334995318d2b840717ff0d3cd824e9a709ae3d700a20d', '"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759"'),
('symptom', 'a307dcb91ad214f4f92da666e6c6f250b9629487e25155699f23ac09e2f37fe1', '"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7"'),
('task_branch', 'fix/shipping', '{"task":"T-1"}'),
('ticket_numbers', '', '12'),
('ticket_proofs', 'QA-13', '{"checks":[],"proofs":[{"at":"2027-01-01T02:54:03.473575Z","agent":"SOLO","branch":"fix/count","tree":"7c919449b2a6ff04d549b3156003e880c1811da0","checks":["artifact://weekly/check-get-v1-orders.json"],"is_after_merge":false,"passes_after_merge":false,"judgement":{"verdict":"proven","base":"443f75583875ed0d73847b8ab9d952684f2662bc","head":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","uncommitted":false,"suites":["pytest","1 check"],"confinement":"bubblewrap","application":"process","notes":[],"fixed":[{"test":"GET /v1/orders","message":"the header `X-Total-Count`: expected a value, got nothing","requests":["curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider"]}],"reasons":[],"compared":6,"skipped":0,"failed_before":[],"flaky":[],"removed":[],"runs":5,"needs_red":true,"review_accepted":false}}]}'),
('token', '2e8eef6b695a0f79bccda61b5b48aa5a0b1c492de6ed81226c99ca6434d80973', '{"id":"2e8eef6b695a","agent":"FIXER","created_at":"2026-12-25T15:52:07.536140Z","revoked_at":null}'),
('token', 'd841cd4cd9af1ff18558b2156de4d818b4e3bd40b744eecda152784e63d35505', '{"id":"d841cd4cd9af","agent":"API","created_at":"2026-12-25T15:52:07.563922Z","revoked_at":"2026-12-25T15:52:07.608111Z"}'),
('vcs_branch', 'fix/count', '{"branch":"fix/count","ticket":"QA-13","restricted":false,"proposal":{"head":"080d1fa132a9615ddf4ef3a85e98c9fae4d14901","base":"main","number":null,"text_digest":"0019d63ccb4012a0bf2c53001ef03c3c9b036bdafe89f468d27629fddca6980c","body_digest":"1260a67d8caef2dbea08963c5def191f50acb72992ec10ccdd5daaf2a15fd28b"},"start":"443f75583875ed0d73847b8ab9d952684f2662bc"}'),
('vcs_branch', 'fix/shipping', '{"branch":"fix/shipping","ticket":"QA-1","restricted":false,"proposal":{"head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main","number":null}}'),
('vcs_branch', 'fix/tenant', '{"branch":"fix/tenant","ticket":"SEC-14","restricted":true,"proposal":null,"start":"443f75583875ed0d73847b8ab9d952684f2662bc"}'),
('vcs_commit', '080d1fa132a9615ddf4ef3a85e98c9fae4d14901', '{"agent":"SOLO","restricted":false,"generated":["qa/checks/qa-13-get-v1-orders.yaml"]}'),
('vcs_commit', 'c0dcceb54b27f067790aa7a54b85f6e7f46f7b72', '{"agent":"SOLO","restricted":false}'),
('vcs_commit', 'f8eb7bec9e0d993cb20f19f99bb12293b4b5eea7', '{"agent":"SOLO","restricted":true}'),
('vcs_writes', 'SOLO
/tmp/qarail-0.1/shop', '{"paths":["api/notes.txt"]}'),
('vcs_writes', 'SOLO
/tmp/qarail-0.2/shop/.qarail-worktrees/fix-count', '{"paths":["api/notes.txt"],"marks":{"api/notes.txt":{"branch":"fix/count","process":4589,"digest":"ff998978f74f8c0c2c55b9965b67b504ed6e0fcb","earlier_digest":null}}}'),
('vcs_writes', 'SOLO
/tmp/qarail-0.2/shop/.qarail-worktrees/fix-tenant', '{"paths":[]}');

INSERT INTO tickets VALUES
(1, 'QA', 1, 'in_review', 0, 'shipping is charged for each item
order 2 totals 5100.', '{"key":"QA-1","title":"Shipping is charged for each item","body":"Order 2 totals 5100.","status":"in_review","status_name":null,"url":null,"labels":["agent-found","orders","repo-shop"],"severity":"major","restricted":false,"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","reporter":"SOLO","links":[],"history":[{"at":"2026-12-25T15:52:31.457632Z","status":"open","by":"SOLO","comment":"filed"},{"at":"2026-12-25T15:52:31.785404Z","status":null,"by":"SOLO","comment":"Seen twice."},{"at":"2026-12-25T15:52:37.075622Z","status":"in_progress","by":"SOLO","comment":"Task T-1 is now `in_progress`."},{"at":"2026-12-25T15:53:10.620408Z","status":null,"by":"SOLO","comment":"Ready for review: branch `fix/shipping` at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n\nProof: red, then green.\n\n- Red: `GET /v1/orders/{{id}}` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `/total_cents: expected 4100, got 5100`\n- Red: `tests/test_shipping.py` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100`\n- Green: all 2 checks passed 2 of 2 runs at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n- See it again: `qarail replay QA-1`"},{"at":"2026-12-25T15:53:10.685958Z","status":"in_review","by":"SOLO","comment":"Task T-1 is now `awaiting_qa`."}],"created_at":"2026-12-25T15:52:31.457632Z","updated_at":"2026-12-25T15:53:10.685958Z"}'),
(2, 'SEC', 2, 'open', 1, 'invoices leak
anyone reads them.', '{"key":"SEC-2","title":"Invoices leak","body":"Anyone reads them.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop","security"],"severity":null,"restricted":true,"envelope_id":null,"fingerprint":null,"reporter":"SOLO","links":[],"history":[{"at":"2026-12-25T15:52:31.587566Z","status":"open","by":"SOLO","comment":"filed"}],"created_at":"2026-12-25T15:52:31.587566Z","updated_at":"2026-12-25T15:52:31.587566Z"}'),
(3, 'QA', 3, 'open', 0, 'totals are slow
they take seconds.', '{"key":"QA-3","title":"Totals are slow","body":"They take seconds.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop"],"severity":null,"restricted":false,"envelope_id":null,"fingerprint":null,"reporter":"ONCE","links":[{"type":"relates","to":"QA-1"}],"history":[{"at":"2026-12-25T15:52:31.620865Z","status":"open","by":"ONCE","comment":"filed"}],"created_at":"2026-12-25T15:52:31.620865Z","updated_at":"2026-12-25T15:52:31.742338Z"}'),
(4, 'CORVID', 9, 'open', 0, 'an old ticket
from before.', '{"key":"CORVID-9","title":"An old ticket","body":"From before.","status":"open","status_name":null,"url":null,"labels":[],"severity":null,"restricted":false,"envelope_id":null,"fingerprint":null,"reporter":null,"links":[],"history":[],"created_at":"2026-01-01T09:00:00Z","updated_at":"2026-01-01T09:00:00Z"}'),
(5, 'QA', 13, 'open', 0, 'orders lack their count
the required header `x-total-count` is sent under another name.', '{"key":"QA-13","title":"Orders lack their count","body":"The required header `X-Total-Count` is sent under another name.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop"],"severity":"major","restricted":false,"envelope_id":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","reporter":"SOLO","links":[],"history":[{"at":"2027-01-01T02:53:54.564147Z","status":"open","by":"SOLO","comment":"filed"},{"at":"2027-01-01T02:54:03.909984Z","status":null,"by":"SOLO","comment":"Ready for review: branch `fix/count` at 080d1fa132a9615ddf4ef3a85e98c9fae4d14901\n\n**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged 080d1fa132 against 443f755838 with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove 443f75583875ed0d73847b8ab9d952684f2662bc..080d1fa132a9615ddf4ef3a85e98c9fae4d14901`"}],"created_at":"2027-01-01T02:53:54.564147Z","updated_at":"2027-01-01T02:54:03.909984Z"}'),
(6, 'SEC', 14, 'open', 1, 'an outsider reads an invoice
one tenant can read another''s invoice.', '{"key":"SEC-14","title":"An outsider reads an invoice","body":"One tenant can read another''s invoice.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop","security"],"severity":"major","restricted":true,"envelope_id":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","reporter":"SOLO","links":[],"history":[{"at":"2027-01-01T02:54:04.193341Z","status":"open","by":"SOLO","comment":"filed"}],"created_at":"2027-01-01T02:54:04.193341Z","updated_at":"2027-01-01T02:54:04.193341Z"}');

INSERT INTO ticket_terms VALUES
('envelope', '1f96afbc-4c09-4d2e-bc85-8076335d2e23', 5),
('envelope', '76effd34-1f09-4580-ab93-523d0694a1f5', 1),
('envelope', 'd7ee94bd-a888-4b06-80d4-b4cbc2090ba2', 6),
('fingerprint', 'sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7', 5),
('fingerprint', 'sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5', 1),
('fingerprint', 'sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759', 6),
('label', 'agent-found', 1),
('label', 'agent-found', 2),
('label', 'agent-found', 3),
('label', 'agent-found', 5),
('label', 'agent-found', 6),
('label', 'orders', 1),
('label', 'repo-shop', 1),
('label', 'repo-shop', 2),
('label', 'repo-shop', 3),
('label', 'repo-shop', 5),
('label', 'repo-shop', 6),
('label', 'security', 2),
('label', 'security', 6),
('word', 'charged', 1),
('word', 'count', 5),
('word', 'each', 1),
('word', 'invoice', 2),
('word', 'invoice', 6),
('word', 'item', 1),
('word', 'lack', 5),
('word', 'leak', 2),
('word', 'old', 4),
('word', 'order', 5),
('word', 'outsider', 6),
('word', 'read', 6),
('word', 'shipping', 1),
('word', 'slow', 3),
('word', 'their', 5),
('word', 'ticket', 4),
('word', 'total', 3);

INSERT INTO filings VALUES
(1, 'fda1277d77eb4704ab691e499562f39e', 'local', 'nightly', 'SOLO', 'filed', '76effd34-1f09-4580-ab93-523d0694a1f5', 'sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5', '{"id":"fda1277d77eb4704ab691e499562f39e","run":"nightly","agent":"SOLO","started_at":"2026-12-25T15:52:31.457632Z","state":"filed","key":"QA-1","count":1,"cap":25,"draft":{"project":"QA","title":"Shipping is charged for each item","body":"Order 2 totals 5100.","labels":["agent-found","orders","repo-shop"],"severity":"major","restricted":false,"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","identity":"76effd34-1f09-4580-ab93-523d0694a1f5","distinct":false,"component":"orders","evidence":[{"type":"test_output","uri":"artifact://nightly/check-get-v1-orders-id.json","note":""},{"type":"test_output","uri":"artifact://nightly/check-tests-test-shipping-py.json","note":""},{"type":"log","uri":"artifact://nightly/order.txt","note":"The total"}],"whole_text":null},"regression_of":null}'),
(2, 'd767e34798264bab947e13dbad2e8328', 'local', 'nightly', 'SOLO', 'filed', '7bbf6f5db690902b7b99f911e9c2adfab9bca32f1a45259e71ccb0fcd8c43001', NULL, '{"id":"d767e34798264bab947e13dbad2e8328","run":"nightly","agent":"SOLO","started_at":"2026-12-25T15:52:31.587566Z","state":"filed","key":"SEC-2","count":2,"cap":25,"draft":{"project":"SEC","title":"Invoices leak","body":"Anyone reads them.","labels":["agent-found","repo-shop","security"],"severity":null,"restricted":true,"envelope_id":null,"fingerprint":null,"identity":"7bbf6f5db690902b7b99f911e9c2adfab9bca32f1a45259e71ccb0fcd8c43001","distinct":false,"component":null,"evidence":[],"whole_text":null},"regression_of":null}'),
(3, '427d9bcbb1844413807c493d1aacc17e', 'local', 'nightly', 'ONCE', 'filed', 'd2ea3de74c2307eed54f65e1d10878fe59106ff443c9f6360c92917099d33db4', NULL, '{"id":"427d9bcbb1844413807c493d1aacc17e","run":"nightly","agent":"ONCE","started_at":"2026-12-25T15:52:31.620865Z","state":"filed","key":"QA-3","count":1,"cap":1,"draft":{"project":"QA","title":"Totals are slow","body":"They take seconds.","labels":["agent-found","repo-shop"],"severity":null,"restricted":false,"envelope_id":null,"fingerprint":null,"identity":"d2ea3de74c2307eed54f65e1d10878fe59106ff443c9f6360c92917099d33db4","distinct":false,"component":null,"evidence":[],"whole_text":null},"regression_of":null}'),
(4, 'c194bde911ba487e8680c60b6066e1f6', 'local', 'nightly', 'SOLO', 'rehearsed', '9be874339d677cf27b468aa0ff4f485331c97812012340f7bfd9d4937fc14ed6', NULL, '{"id":"c194bde911ba487e8680c60b6066e1f6","run":"nightly","agent":"SOLO","started_at":"2026-12-25T15:52:31.704798Z","state":"rehearsed","key":"QA-9003","count":3,"cap":25,"draft":{"project":"QA","title":"A rehearsal","body":"Never filed.","labels":["agent-found","repo-shop"],"severity":null,"restricted":false,"envelope_id":null,"fingerprint":null,"identity":"9be874339d677cf27b468aa0ff4f485331c97812012340f7bfd9d4937fc14ed6","distinct":false,"component":null,"evidence":[],"whole_text":null},"regression_of":null}'),
(5, 'cf891dee81b7400cb288c806b643339c', 'local', 'import', 'OPERATOR', 'filed', '775e16bc7014206c5a39d4fc707c04ce111aa539e98040f9e2333daa8209187b', NULL, '{"id":"cf891dee81b7400cb288c806b643339c","run":"import","agent":"OPERATOR","started_at":"2026-01-01T09:00:00Z","state":"filed","key":"CORVID-9","count":0,"cap":0,"draft":{"project":"CORVID","title":"An old ticket","body":"From before.","labels":[],"severity":null,"restricted":false,"envelope_id":null,"fingerprint":null,"identity":"775e16bc7014206c5a39d4fc707c04ce111aa539e98040f9e2333daa8209187b","distinct":false,"component":null,"evidence":[],"whole_text":null},"regression_of":null}'),
(6, '8b04ed843157426e89ef672039ac4840', 'local', 'weekly', 'SOLO', 'filed', '1f96afbc-4c09-4d2e-bc85-8076335d2e23', 'sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7', '{"id":"8b04ed843157426e89ef672039ac4840","run":"weekly","agent":"SOLO","started_at":"2027-01-01T02:53:54.564147Z","state":"filed","key":"QA-13","count":1,"cap":25,"draft":{"project":"QA","title":"Orders lack their count","body":"The required header `X-Total-Count` is sent under another name.","labels":["agent-found","repo-shop"],"severity":"major","restricted":false,"envelope_id":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","identity":"1f96afbc-4c09-4d2e-bc85-8076335d2e23","distinct":false,"component":null,"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-orders.json","note":""}],"whole_text":null},"regression_of":null}'),
(7, '3eb6577d37c348beb3970572fb5f44e5', 'local', 'weekly', 'SOLO', 'filed', 'd7ee94bd-a888-4b06-80d4-b4cbc2090ba2', 'sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759', '{"id":"3eb6577d37c348beb3970572fb5f44e5","run":"weekly","agent":"SOLO","started_at":"2027-01-01T02:54:04.193341Z","state":"filed","key":"SEC-14","count":2,"cap":25,"draft":{"project":"SEC","title":"An outsider reads an invoice","body":"One tenant can read another''s invoice.","labels":["agent-found","repo-shop","security"],"severity":"major","restricted":true,"envelope_id":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","identity":"d7ee94bd-a888-4b06-80d4-b4cbc2090ba2","distinct":false,"component":null,"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-invoices-1.json","note":""}],"whole_text":null},"regression_of":null}');

INSERT INTO tasks VALUES
(1, 'needs_revision', '', 'SOLO', 0, 2, '2026-12-25T15:53:10.767044Z', '{"id":"T-1","status":"needs_revision","holder":"SOLO","title":"Charge shipping once","description":"","acceptance_criteria":["Order 2 totals 4100"],"priority":2,"team":null,"task_type":null,"estimated_complexity":null,"ticket":{"key":"QA-1","restricted":false,"envelope_id":"76effd34-1f09-4580-ab93-523d0694a1f5","evidence":["artifact://nightly/check-get-v1-orders-id.json","artifact://nightly/check-tests-test-shipping-py.json","artifact://nightly/order.txt"]},"parent":null,"children":[],"waits_for":[],"meant_for":null,"plan":"Add it once","authors":["SOLO"],"submitter":"SOLO","notes":{"i_am_done":"Done"},"issues":["Name the constant"],"documents":[],"work":{"branch":"fix/shipping","head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main"},"proposal":{"work":{"branch":"fix/shipping","head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main"},"result":{"opened":false,"existing":false,"number":null,"url":null,"branch":"fix/shipping","head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main","draft":true,"ticket":"QA-1","title":"Charge shipping once","body":"Add it once\n\n- Order 2 totals 4100\n\n---\n\nProof: red, then green.\n\n- Red: `GET /v1/orders/{{id}}` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `/total_cents: expected 4100, got 5100`\n- Red: `tests/test_shipping.py` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100`\n- Green: all 2 checks passed 2 of 2 runs at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n- See it again: `qarail replay QA-1`\n\nWritten by the automated agent `SOLO` for ticket `QA-1`, through qarail. A person decides whether it is merged.","unfilled":[],"verified":true,"proof":"Proof: red, then green.\n\n- Red: `GET /v1/orders/{{id}}` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `/total_cents: expected 4100, got 5100`\n- Red: `tests/test_shipping.py` failed 2 of 2 runs at 8899027f40b19fa4319edd3623be728e63c20759: `tests.test_shipping::test_shipping_is_charged_once: assert 5100 == 4100`\n- Green: all 2 checks passed 2 of 2 runs at c0dcceb54b27f067790aa7a54b85f6e7f46f7b72\n- See it again: `qarail replay QA-1`","dry_run":false}},"block":null,"created_by":"OPERATOR","created_at":"2026-12-25T15:52:36.854729Z","updated_at":"2026-12-25T15:53:10.767044Z","loops":{"rounds":1,"head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","rejected":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","is_excused":false,"refusals":{}},"receipts":{"QA":"fail cc40d13ea89af740"},"delegated":{}}'),
(2, 'in_progress', '', 'PM', 1, 2, '2026-12-25T15:53:10.860679Z', '{"id":"T-2","status":"in_progress","holder":"PM","title":"Speed up totals","description":"","acceptance_criteria":[],"priority":2,"team":null,"task_type":null,"estimated_complexity":null,"ticket":null,"parent":null,"children":["T-4"],"waits_for":[],"meant_for":null,"plan":"Split it","authors":[],"submitter":null,"notes":{},"issues":[],"documents":[],"work":null,"proposal":null,"block":null,"created_by":"OPERATOR","created_at":"2026-12-25T15:52:36.927257Z","updated_at":"2026-12-25T15:53:10.860679Z","loops":{"rounds":0,"head":null,"rejected":null,"is_excused":false,"refusals":{}},"receipts":{},"delegated":{"delegate 4240f95c0ae8ab5b":"T-4"}}'),
(3, 'pending', '', '', 0, 2, '2026-12-25T15:52:36.984227Z', '{"id":"T-3","status":"pending","holder":null,"title":"Announce it","description":"","acceptance_criteria":[],"priority":2,"team":null,"task_type":null,"estimated_complexity":null,"ticket":null,"parent":null,"children":[],"waits_for":["T-1"],"meant_for":null,"plan":null,"authors":[],"submitter":null,"notes":{},"issues":[],"documents":[],"work":null,"proposal":null,"block":null,"created_by":"OPERATOR","created_at":"2026-12-25T15:52:36.984227Z","updated_at":"2026-12-25T15:52:36.984227Z","loops":{"rounds":0,"head":null,"rejected":null,"is_excused":false,"refusals":{}},"receipts":{},"delegated":{}}'),
(4, 'blocked', 'blocked', 'DEV', 1, 2, '2026-12-25T15:53:10.955370Z', '{"id":"T-4","status":"blocked","holder":"DEV","title":"Add an index","description":"On orders.","acceptance_criteria":[],"priority":2,"team":"backend","task_type":"code","estimated_complexity":null,"ticket":null,"parent":"T-2","children":[],"waits_for":[],"meant_for":"developer","plan":"Add it","authors":["DEV"],"submitter":null,"notes":{},"issues":[],"documents":[],"work":null,"proposal":null,"block":{"reason":"It needs a migration","from":"in_progress","raised_by":"developer","needs_operator":false},"created_by":"PM","created_at":"2026-12-25T15:53:10.860679Z","updated_at":"2026-12-25T15:53:10.95537Z","loops":{"rounds":1,"head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","rejected":null,"is_excused":false,"refusals":{"DEV":{"i_am_done":["2026-12-25T15:53:11.028974Z"]}}},"receipts":{"DEV":"i_am_blocked 51c01615de28ca1d"},"delegated":{}}');

INSERT INTO task_events VALUES
(1, 1, '{"at":"2026-12-25T15:52:36.854729Z","by":"OPERATOR","action":"new","status":"pending","text":""}'),
(2, 2, '{"at":"2026-12-25T15:52:36.927257Z","by":"OPERATOR","action":"new","status":"pending","text":""}'),
(3, 3, '{"at":"2026-12-25T15:52:36.984227Z","by":"OPERATOR","action":"new","status":"pending","text":""}'),
(4, 1, '{"at":"2026-12-25T15:52:37.046934Z","by":"SOLO","action":"i_will_work_on","status":"in_progress","text":"Add it once"}'),
(5, 1, '{"at":"2026-12-25T15:53:10.628161Z","by":"SOLO","action":"open_pr","status":"in_progress","text":""}'),
(6, 1, '{"at":"2026-12-25T15:53:10.67578Z","by":"SOLO","action":"i_am_done","status":"awaiting_qa","text":"Done"}'),
(7, 1, '{"at":"2026-12-25T15:53:10.714727Z","by":"QA","action":"claim_review","status":"awaiting_qa","text":""}'),
(8, 1, '{"at":"2026-12-25T15:53:10.767044Z","by":"QA","action":"fail","status":"needs_revision","text":"Name the constant"}'),
(9, 2, '{"at":"2026-12-25T15:53:10.815963Z","by":"PM","action":"i_will_plan","status":"in_progress","text":"Split it"}'),
(10, 4, '{"at":"2026-12-25T15:53:10.860679Z","by":"PM","action":"new","status":"pending","text":""}'),
(11, 2, '{"at":"2026-12-25T15:53:10.860679Z","by":"PM","action":"delegate","status":"in_progress","text":"T-4"}'),
(12, 4, '{"at":"2026-12-25T15:53:10.908261Z","by":"DEV","action":"i_will_work_on","status":"in_progress","text":"Add it"}'),
(13, 4, '{"at":"2026-12-25T15:53:10.95537Z","by":"DEV","action":"i_am_blocked","status":"blocked","text":"It needs a migration"}');

INSERT INTO task_dependencies VALUES
(1, 3);

INSERT INTO task_leases VALUES
('DEV', '2026-12-25T15:53:11.028974Z'),
('PM', '2026-12-25T15:53:10.860679Z'),
('QA', '2026-12-25T15:53:10.767044Z'),
('SOLO', '2026-12-25T15:53:10.770016Z');
COMMIT;
