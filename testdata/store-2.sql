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
(3, 'weekly', '2027-01-01T03:31:36.693960Z');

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
(88, 'weekly', 1, '2027-01-01T03:31:36.757652Z', 'tool_call', 'SOLO', 'spin_up', 'ec714e11-5d01-4f14-b636-68fc0874d941', '{}', 'a5e436819aceaa3362e8d1485fea12436dcb5e7ffbe657ed96f6a49d7a464b93'),
(89, 'weekly', 2, '2027-01-01T03:31:38.706667Z', 'env', 'SOLO', 'spin_up', 'ec714e11-5d01-4f14-b636-68fc0874d941', '{"action":"spin_up","services":["app"],"problem":null}', '67ea473703e2b54e98075b5f53c3bb03fa25b3ed5b56ea3c4974727f13f064c9'),
(90, 'weekly', 3, '2027-01-01T03:31:38.718310Z', 'tool_call', 'SOLO', 'seed', '5008eba2-32aa-422b-9049-0c52421c8ada', '{}', '734d6ec398b07a2d215cbf8017997a5c284cc5382a0ad1ad294532eed172aa7c'),
(91, 'weekly', 4, '2027-01-01T03:31:39.661521Z', 'env', 'SOLO', 'seed', '5008eba2-32aa-422b-9049-0c52421c8ada', '{"action":"seed","fixture":"default","rows":{}}', 'b4cf20b2c371976026c037c4eb9e878bca18eb068b6795003cfe3722660059f8'),
(92, 'weekly', 5, '2027-01-01T03:31:39.710130Z', 'tool_call', 'SOLO', 'explore', '319c5d8b-be5e-40c5-8a12-db0272266754', '{}', 'bce249dc4f5c927979aeddbbb6876836621111f7db06a0d239dd254c8b8e6540'),
(93, 'weekly', 6, '2027-01-01T03:31:43.156357Z', 'check', 'SOLO', 'explore', '319c5d8b-be5e-40c5-8a12-db0272266754', '{"uri":"artifact://weekly/check-get-v1-orders.json","title":"GET /v1/orders","outcome":"fails","commit":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}', 'd0d02c738f2e12768987c9340f3c81cdee279e1bd1531be0da6e20b20cb52cce'),
(94, 'weekly', 7, '2027-01-01T03:31:43.168034Z', 'check', 'SOLO', 'explore', '319c5d8b-be5e-40c5-8a12-db0272266754', '{"uri":"artifact://weekly/check-get-v1-invoices.json","title":"GET /v1/invoices","outcome":"fails","commit":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}', '0bd656d2471208ab931e61a45e17b6087ff976b38960e084785c565017957725'),
(95, 'weekly', 8, '2027-01-01T03:31:43.170378Z', 'check', 'SOLO', 'explore', '319c5d8b-be5e-40c5-8a12-db0272266754', '{"uri":"artifact://weekly/check-get-v1-summary.json","title":"GET /v1/summary","outcome":"fails","commit":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}', '8a420f86a9ea5dd342293b117b8c1708eacc3f209f4d82c7767bdbf4524f89db'),
(96, 'weekly', 9, '2027-01-01T03:31:43.171769Z', 'exploration', 'SOLO', 'explore', '319c5d8b-be5e-40c5-8a12-db0272266754', '{"operations":8,"reached":7,"requests":167,"seed":1,"findings":[{"kind":"contract","endpoint":"GET /v1/orders","summary":"its reply breaks the description in the header `X-Total-Count`: expected a value"},{"kind":"contract","endpoint":"GET /v1/invoices","summary":"its reply breaks the description at `/items/0/currency`: expected this required property, got nothing"},{"kind":"contract","endpoint":"GET /v1/summary","summary":"its reply breaks the description at `/outstanding_cents`: expected integer, got a string"}]}', '6cc97c82a87c37729580802220859da80a1daf3f791bbb8295440c8d478fa06e'),
(97, 'weekly', 10, '2027-01-01T03:31:43.221066Z', 'tool_call', 'SOLO', 'check_contract', 'a25c924b-c9e4-4a93-a88c-ef36ec604d7c', '{}', 'a02d30539e6c22cfa5e593f1eba85a54bd36d877e264c7b0bdcbb1cb279b5670'),
(98, 'weekly', 11, '2027-01-01T03:31:43.321979Z', 'check', 'SOLO', 'check_contract', 'a25c924b-c9e4-4a93-a88c-ef36ec604d7c', '{"uri":"artifact://weekly/check-get-v1-summary-02.json","title":"GET /v1/summary","outcome":"fails","commit":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}', '6cf5b7839fe5de4387e51a3d2d177360a50e4635c351ea42f768408c7430bba0'),
(99, 'weekly', 12, '2027-01-01T03:31:43.341087Z', 'tool_call', 'SOLO', 'http_request', '1dd63459-3afa-4893-a2e6-e17ae334723a', '{}', 'bb3a0d46b6b753588b283af0b765e5e626dd42620abf558adff5017bfa23ca64'),
(100, 'weekly', 13, '2027-01-01T03:31:43.372558Z', 'env', 'SOLO', 'http_request', '1dd63459-3afa-4893-a2e6-e17ae334723a', '{"action":"http_request","method":"GET","path":"/v1/invoices/1","role":"outsider","status":200}', 'a7d88206c30d6b896d474faec237996f19904d84d5277b7a1ce5d8985d696dc4'),
(101, 'weekly', 14, '2027-01-01T03:31:43.381426Z', 'check', 'SOLO', 'http_request', '1dd63459-3afa-4893-a2e6-e17ae334723a', '{"uri":"artifact://weekly/check-get-v1-invoices-1.json","title":"GET /v1/invoices/1","outcome":"fails","commit":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}', '6a974f44974f18bd33f0af1acbd1072fee207a9b7df041a7bcad83b587ee403c'),
(102, 'weekly', 15, '2027-01-01T03:31:43.388487Z', 'tool_call', 'SOLO', 'tear_down', '181a4e3a-6532-44af-adde-cd3d3e0cfd8b', '{}', '39f818c2c40475505d64c3cae278e6020da920249b59214f889f71e55bdfd82b'),
(103, 'weekly', 16, '2027-01-01T03:31:43.440863Z', 'env', 'SOLO', 'tear_down', '181a4e3a-6532-44af-adde-cd3d3e0cfd8b', '{"action":"tear_down","removed":["process app"]}', 'd3823ca12b90442179960d6e16e1a3f1be0cc2bb0d7ba19c1276f90ff967fd75'),
(104, 'weekly', 17, '2027-01-01T03:31:43.497284Z', 'tool_call', 'SOLO', 'emit_envelope', '4223dd3b-2b61-4d9f-83ec-4055cad54068', '{}', 'dec4a079ed1185dfa7fc3c575e2db8647770045818804a7933663bccd860a719'),
(105, 'weekly', 18, '2027-01-01T03:31:43.527934Z', 'envelope', 'SOLO', 'emit_envelope', '4223dd3b-2b61-4d9f-83ec-4055cad54068', '{"envelope_id":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","domain":"api","severity":"major","confidence":0.95,"fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7"}', '63fe18c07d53f213f53a6eb08acd8bf40a63b57582c76e4d01ed1e367f344b3d'),
(106, 'weekly', 19, '2027-01-01T03:31:43.575742Z', 'tool_call', 'SOLO', 'create_issue', '382c5966-b053-42db-a71f-ad7e9ad54a36', '{}', '0fdcfe3e439376e36459aa0efd90a098ad5676c2f34a6d984147640ce20148fe'),
(107, 'weekly', 20, '2027-01-01T03:31:43.617303Z', 'ticket', 'SOLO', 'create_issue', '382c5966-b053-42db-a71f-ad7e9ad54a36', '{"action":"created","key":"QA-13","project":"QA","severity":"major","restricted":false,"envelope_id":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","count":1,"cap":25,"filing":"1c2194eb184246bb95818fcc2ab3a01a","distinct":false,"regression_of":null}', 'aa6e84bdda30e1b963d2a4c06da7b472031e1fb61b014f7e5fd7d19deef84435'),
(108, 'weekly', 21, '2027-01-01T03:31:43.677996Z', 'tool_call', 'SOLO', 'create_branch', 'e90a2336-2bd8-48f6-b9eb-f79eb9956f36', '{}', '2a72d2ae8cf196e11c0dbf8cb7f30aa1be4b64f9a8edcc29ca9e43c27f42e392'),
(109, 'weekly', 22, '2027-01-01T03:31:43.793720Z', 'vcs', 'SOLO', 'create_branch', 'e90a2336-2bd8-48f6-b9eb-f79eb9956f36', '{"action":"create_branch","branch":"fix/count","base":"main","ticket":"QA-13"}', '81fbb0484e82e1988497113d8c35e27168ae2b00ddc4c70252344eeda6441358'),
(110, 'weekly', 23, '2027-01-01T03:31:43.851096Z', 'tool_call', 'SOLO', 'write_file', 'f63e3efd-103f-47c6-bd38-cc4dfb83dd73', '{}', 'b2c2ce85d0cb368dab9d949cad2839a17fbb1ea93d27a792f1fd9d6b4862a1d6'),
(111, 'weekly', 24, '2027-01-01T03:31:43.907081Z', 'vcs', 'SOLO', 'write_file', 'f63e3efd-103f-47c6-bd38-cc4dfb83dd73', '{"action":"write_file","path":"api/orders.py","branch":"fix/count"}', '557143ac5d4064a8026a81775f7bed35055078263c29a1094b9f210979f61db1'),
(112, 'weekly', 25, '2027-01-01T03:31:43.951039Z', 'tool_call', 'SOLO', 'commit', 'c4900067-7daa-4467-b26c-d17fa81f1e88', '{}', '0a9e682185a215c25ec3c43608b90d01000efd9f03817ca0896deeab0382af9b'),
(113, 'weekly', 26, '2027-01-01T03:31:44.109264Z', 'vcs', 'SOLO', 'commit', 'c4900067-7daa-4467-b26c-d17fa81f1e88', '{"action":"commit","branch":"fix/count","sha":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","files":["api/orders.py","qa/checks/qa-13-get-v1-orders.yaml"]}', '053d55ebf5e632136f94671920df77c27a4954220d39f085ee8606aae648118c'),
(114, 'weekly', 27, '2027-01-01T03:31:44.125479Z', 'tool_call', 'SOLO', 'prove', '1207671d-c2e6-445d-932f-2cdcf7224ae2', '{}', 'bdf24a05c9dae578ec9b936b47e8e8c681ad2f42d3cdc0f5313b9dc3442575c3'),
(115, 'weekly', 28, '2027-01-01T03:31:49.514138Z', 'proof', 'SOLO', 'prove', '1207671d-c2e6-445d-932f-2cdcf7224ae2', '{"ticket":"QA-13","branch":"fix/count","base":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc","head":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","verdict":"proven","reasons":[],"checks":["artifact://weekly/check-get-v1-orders.json"]}', '825d8f86c1a512111f55b580ed991d7d4ba0b2dabbf205b9a8e8b85474506869'),
(116, 'weekly', 29, '2027-01-01T03:31:49.558946Z', 'tool_call', 'SOLO', 'sync_branch', '6fd96164-5b3e-413a-b1fb-7a53d25e7f46', '{}', '451625289740478aee1db324595c0aa59b332491ea3d06436b4589f5ce558df1'),
(117, 'weekly', 30, '2027-01-01T03:31:49.650518Z', 'vcs', 'SOLO', 'sync_branch', '6fd96164-5b3e-413a-b1fb-7a53d25e7f46', '{"action":"sync_branch","branch":"fix/count","with":"main","conflicts":[]}', 'f8860e9f2c4f20e60bf62486a2310e26d879b72dffeb2ce4190b034799c5521c'),
(118, 'weekly', 31, '2027-01-01T03:31:49.702865Z', 'tool_call', 'SOLO', 'push', '260e8745-f7de-42be-9d5e-1d168ecdf35e', '{}', 'f06b98f9188a77f87327b46cbed7e267380c0aa43064c5cf1621b1732086b851'),
(119, 'weekly', 32, '2027-01-01T03:31:49.838939Z', 'vcs', 'SOLO', 'push', '260e8745-f7de-42be-9d5e-1d168ecdf35e', '{"action":"push","branch":"fix/count","sha":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","remote":"origin"}', '59bb3677edc6565212b5be15326dc0e8599c9749735a6ac1f68b43645bef4cb6'),
(120, 'weekly', 33, '2027-01-01T03:31:49.898159Z', 'tool_call', 'SOLO', 'open_pr', 'ce202ea8-9afc-4deb-81d0-c2396132b3df', '{}', '550af0c342140034290f3f664e6fff0d87521f11b44b3389c86308045f42767b'),
(121, 'weekly', 34, '2027-01-01T03:31:49.998368Z', 'vcs', 'SOLO', 'open_pr', 'ce202ea8-9afc-4deb-81d0-c2396132b3df', '{"action":"open_pr","branch":"fix/count","head":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","base":"main","ticket":"QA-13","number":null,"url":null,"opened":false,"existing":false,"verified":true,"proof":"**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged b222efedf4 against d8bb5efb1d with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove d8bb5efb1d93f402f5ba84bf303f46ff317510dc..b222efedf425b8a73b007b75b6b77ba0a0656d9c`","verdict":"proven","external":false}', 'e6a14e2239c409c048928037d7e0d7bbec34b4f4793119baa7a0128c1646d472'),
(122, 'weekly', 35, '2027-01-01T03:31:50.001130Z', 'ticket', 'SOLO', 'open_pr', 'ce202ea8-9afc-4deb-81d0-c2396132b3df', '{"action":"noted","key":"QA-13","comment":"Ready for review: branch `fix/count` at b222efedf425b8a73b007b75b6b77ba0a0656d9c\n\n**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged b222efedf4 against d8bb5efb1d with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove d8bb5efb1d93f402f5ba84bf303f46ff317510dc..b222efedf425b8a73b007b75b6b77ba0a0656d9c`"}', '0503f18bcefc73279d6db7e8efa50f7805aff93e6c059bd50bd3430bd7ff1f3a'),
(123, 'weekly', 36, '2027-01-01T03:31:50.049121Z', 'tool_call', 'SOLO', 'write_file', 'd3d0bdd7-c7cd-4374-a728-aff56ed276af', '{}', '82b03c8ee56228071cba2687aad30d96e196ba5a1e878ea4575bff736b308283'),
(124, 'weekly', 37, '2027-01-01T03:31:50.102003Z', 'vcs', 'SOLO', 'write_file', 'd3d0bdd7-c7cd-4374-a728-aff56ed276af', '{"action":"write_file","path":"api/notes.txt","branch":"fix/count"}', 'aa1a322a434a58188728d0f93a9d78a57f3b34ac2e6fba30513c8ef9615c1050'),
(125, 'weekly', 38, '2027-01-01T03:31:50.147116Z', 'tool_call', 'SOLO', 'emit_envelope', '705e05f0-552b-40ba-aabe-4a93a5e35ded', '{}', '0c8a512d03ddc363ba2102f19784a388b40db20a27c4c236ea0c12adaae64609'),
(126, 'weekly', 39, '2027-01-01T03:31:50.172306Z', 'envelope', 'SOLO', 'emit_envelope', '705e05f0-552b-40ba-aabe-4a93a5e35ded', '{"envelope_id":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","domain":"api","severity":"major","confidence":0.95,"fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759"}', 'eeb13e292448111b9faf692dafc41f5b53f70bef23321f830b58793de0f86a53'),
(127, 'weekly', 40, '2027-01-01T03:31:50.217907Z', 'tool_call', 'SOLO', 'create_issue', '5f5c19ac-7c2c-4768-9a83-b5d0e78e24de', '{}', '288e022b89f50083f881cf9df2aa614661a927818bcf7e5d8a1706b0065fd2ae'),
(128, 'weekly', 41, '2027-01-01T03:31:50.254198Z', 'ticket', 'SOLO', 'create_issue', '5f5c19ac-7c2c-4768-9a83-b5d0e78e24de', '{"action":"created","key":"SEC-14","project":"SEC","severity":"major","restricted":true,"envelope_id":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","count":2,"cap":25,"filing":"3ccdfe748a014c039b775b6fde7b2971","distinct":false,"regression_of":null}', 'c6e60534d99824b7eb356a6b756005beca4ff3111be64df2a963d504bdc52fc9'),
(129, 'weekly', 42, '2027-01-01T03:31:50.295240Z', 'tool_call', 'SOLO', 'create_branch', '4c170885-b3fe-4bec-85c8-a65bc5e3fad8', '{}', '3d4330049cc514d985451a5895939ce070f7fd0e890a693a848cf9e736f13cbb'),
(130, 'weekly', 43, '2027-01-01T03:31:50.397255Z', 'vcs', 'SOLO', 'create_branch', '4c170885-b3fe-4bec-85c8-a65bc5e3fad8', '{"action":"create_branch","branch":"fix/tenant","base":"main","ticket":"SEC-14"}', 'c84fe26dfdb84f3edacaa4fde67af1b1b511133fae9cd6c03e87e76dbfe15674'),
(131, 'weekly', 44, '2027-01-01T03:31:50.442228Z', 'tool_call', 'SOLO', 'write_file', '495edee6-bdc7-45d6-a2c1-4fcb11bb165c', '{}', '3992ae235ac44fef933735b309c289dc7f6eee225823edd28c06c9ddc36da0e2'),
(132, 'weekly', 45, '2027-01-01T03:31:50.498654Z', 'vcs', 'SOLO', 'write_file', '495edee6-bdc7-45d6-a2c1-4fcb11bb165c', '{"action":"write_file","path":"api/invoices.py","branch":"fix/tenant"}', 'd3e23d626f5bc24272045c72bc5772639d62f11be0b483c6cdd92d5f5cfe7395'),
(133, 'weekly', 46, '2027-01-01T03:31:50.543058Z', 'tool_call', 'SOLO', 'commit', '3a22c924-405d-4e58-a6b2-f2e4b3d565aa', '{}', '106f087d25bf2934c48fed83cb7416a48e19723d0064796be53cd622bbe119f4'),
(134, 'weekly', 47, '2027-01-01T03:31:50.695846Z', 'vcs', 'SOLO', 'commit', '3a22c924-405d-4e58-a6b2-f2e4b3d565aa', '{"action":"commit","branch":"fix/tenant","sha":"8260c220327adf4b160f370a55f7dfa531c15dd5","files":["api/invoices.py"]}', 'e5076554cef35dcb3dfb0135f1723d4991b32282363d41817aaacc7321176c18');

INSERT INTO envelopes VALUES
(1, '76effd34-1f09-4580-ab93-523d0694a1f5', 'nightly', 'SOLO', '{"envelope_version":"1.0","id":"76effd34-1f09-4580-ab93-523d0694a1f5","run_id":"nightly","discovered_by":"SOLO","discovered_at":"2026-12-25T15:52:31.398974Z","domain":"api","class":"bug","title":"Shipping is charged for each item","summary":"Order 2 totals 5100, not 4100.","location":{"service":"api","paths":["api/orders.py"],"endpoint":"GET /v1/orders/{order_id}","ui_route":null,"commit_sha":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72"},"evidence":[{"type":"test_output","uri":"artifact://nightly/check-get-v1-orders-id.json","note":""},{"type":"test_output","uri":"artifact://nightly/check-tests-test-shipping-py.json","note":""},{"type":"log","uri":"artifact://nightly/order.txt","note":"The total"}],"reproduction":{"status":"not_reproducible","environment":{"branch":"main","fixture":"default","flags":{"beta":true}},"steps":["Read order 2"],"failing_test":null,"flake_rate":0.0,"verified_by":"SOLO"},"impact":{"user_facing":true,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.9,"suggested_owner":{"component":"orders","team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","similar_to":[],"occurrence_count":2},"jira":{"key":"QA-1","project":"QA","status":"open"}}'),
(2, '4bf7149f-3ab8-456e-928f-b71563eeb5cf', 'nightly', 'SOLO', '{"envelope_version":"1.0","id":"4bf7149f-3ab8-456e-928f-b71563eeb5cf","run_id":"nightly","discovered_by":"SOLO","discovered_at":"2026-12-25T15:52:31.484035Z","domain":"api","class":"bug","title":"Shipping is charged for each item","summary":"Again.","location":{"service":"api","paths":["api/orders.py"],"endpoint":"GET /v1/orders/{order_id}","ui_route":null,"commit_sha":"8899027f40b19fa4319edd3623be728e63c20759"},"evidence":[{"type":"test_output","uri":"artifact://nightly/check-get-v1-orders-id.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{"beta":true}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.9,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1f2623a692cbcc9222bd4e0c7f21bf0d4534bcb19e1915265cf76b06511b22c5","similar_to":[],"occurrence_count":1},"jira":{"key":null,"project":null,"status":null}}'),
(3, 'bbfefd7b-8d01-4139-adf2-f08f901fc1eb', 'weekly', 'SOLO', '{"envelope_version":"1.0","id":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","run_id":"weekly","discovered_by":"SOLO","discovered_at":"2027-01-01T03:31:43.498823Z","domain":"api","class":"bug","title":"Orders lack their count","summary":"The required header `X-Total-Count` is sent under another name.","location":{"service":null,"paths":[],"endpoint":"GET /v1/orders","ui_route":null,"commit_sha":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"},"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-orders.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":false,"frequency_estimate":""},"severity":"major","confidence":0.95,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","similar_to":[],"occurrence_count":1},"jira":{"key":"QA-13","project":"QA","status":"open"}}'),
(4, 'ed0f01f7-cf34-47ad-a1b2-a73bef00c14a', 'weekly', 'SOLO', '{"envelope_version":"1.0","id":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","run_id":"weekly","discovered_by":"SOLO","discovered_at":"2027-01-01T03:31:50.1486Z","domain":"api","class":"bug","title":"An outsider reads an invoice","summary":"One tenant can read another''s invoice.","location":{"service":null,"paths":[],"endpoint":"GET /v1/invoices/{invoice_id}","ui_route":null,"commit_sha":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"},"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-invoices-1.json","note":""}],"reproduction":{"status":"unattempted","environment":{"branch":"main","fixture":"default","flags":{}},"steps":[],"failing_test":null,"flake_rate":0.0,"verified_by":null},"impact":{"user_facing":false,"affected_surface":"","data_loss_risk":false,"security_relevant":true,"frequency_estimate":""},"severity":"major","confidence":0.95,"suggested_owner":{"component":null,"team":null},"suggested_fix_area":"","autonomy_eligible":false,"dedupe":{"fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","similar_to":[],"occurrence_count":1},"jira":{"key":"SEC-14","project":"SEC","status":"open"}}');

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
('weekly', 'check-get-v1-invoices-1.json', 'check-get-v1-invoices-1.json', 'check', '8b5f92f69affcafa1ac0b92fdbc78c21236853634d0be76ca0d6c8b1b092670d', CAST('{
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
    "commit": "d8bb5efb1d93f402f5ba84bf303f46ff317510dc",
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
('weekly', 'check-get-v1-invoices.json', 'check-get-v1-invoices.json', 'check', 'e72a3511827e0f2fd11ab7645e0b8eadd75b7b8c9c39d82fb9391b455f10df0e', CAST('{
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
    "commit": "d8bb5efb1d93f402f5ba84bf303f46ff317510dc",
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
('weekly', 'check-get-v1-orders.json', 'check-get-v1-orders.json', 'check', '9e2ebb7ec808ea5b37f40939783c4409dc8708db4bd8f1fce12d6a42b8900a96', CAST('{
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
    "commit": "d8bb5efb1d93f402f5ba84bf303f46ff317510dc",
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
('weekly', 'check-get-v1-summary-02.json', 'check-get-v1-summary.json', 'check', '9ebd121806de9b128e28e10a71e27beff83bb4ed107c9e094f7e048d9bc5cdc3', CAST('{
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
    "commit": "d8bb5efb1d93f402f5ba84bf303f46ff317510dc",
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
('weekly', 'check-get-v1-summary.json', 'check-get-v1-summary.json', 'check', '90967acbb5b1331d5f7f952ecfcfa0d1a07baf4ac5a954ddf2b610404b77d5e5', CAST('{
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
    "commit": "d8bb5efb1d93f402f5ba84bf303f46ff317510dc",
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
('restricted_work', '8260c220327adf4b160f370a55f7dfa531c15dd5', '{}'),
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
('ticket_proofs', 'QA-13', '{"checks":[],"proofs":[{"at":"2027-01-01T03:31:49.513403Z","agent":"SOLO","branch":"fix/count","tree":"7c919449b2a6ff04d549b3156003e880c1811da0","checks":["artifact://weekly/check-get-v1-orders.json"],"is_after_merge":false,"passes_after_merge":false,"judgement":{"verdict":"proven","base":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc","head":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","uncommitted":false,"suites":["pytest","1 check"],"confinement":"bubblewrap","application":"process","notes":[],"fixed":[{"test":"GET /v1/orders","message":"the header `X-Total-Count`: expected a value, got nothing","requests":["curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider"]}],"reasons":[],"compared":6,"skipped":0,"failed_before":[],"flaky":[],"removed":[],"runs":5,"needs_red":true,"review_accepted":false}}]}'),
('token', '2e8eef6b695a0f79bccda61b5b48aa5a0b1c492de6ed81226c99ca6434d80973', '{"id":"2e8eef6b695a","agent":"FIXER","created_at":"2026-12-25T15:52:07.536140Z","revoked_at":null}'),
('token', 'd841cd4cd9af1ff18558b2156de4d818b4e3bd40b744eecda152784e63d35505', '{"id":"d841cd4cd9af","agent":"API","created_at":"2026-12-25T15:52:07.563922Z","revoked_at":"2026-12-25T15:52:07.608111Z"}'),
('vcs_branch', 'fix/count', '{"branch":"fix/count","ticket":"QA-13","restricted":false,"proposal":{"head":"b222efedf425b8a73b007b75b6b77ba0a0656d9c","base":"main","number":null,"text_digest":"0019d63ccb4012a0bf2c53001ef03c3c9b036bdafe89f468d27629fddca6980c","body_digest":"1260a67d8caef2dbea08963c5def191f50acb72992ec10ccdd5daaf2a15fd28b"},"start":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}'),
('vcs_branch', 'fix/shipping', '{"branch":"fix/shipping","ticket":"QA-1","restricted":false,"proposal":{"head":"c0dcceb54b27f067790aa7a54b85f6e7f46f7b72","base":"main","number":null}}'),
('vcs_branch', 'fix/tenant', '{"branch":"fix/tenant","ticket":"SEC-14","restricted":true,"proposal":null,"start":"d8bb5efb1d93f402f5ba84bf303f46ff317510dc"}'),
('vcs_commit', '8260c220327adf4b160f370a55f7dfa531c15dd5', '{"agent":"SOLO","restricted":true}'),
('vcs_commit', 'b222efedf425b8a73b007b75b6b77ba0a0656d9c', '{"agent":"SOLO","restricted":false,"generated":["qa/checks/qa-13-get-v1-orders.yaml"]}'),
('vcs_commit', 'c0dcceb54b27f067790aa7a54b85f6e7f46f7b72', '{"agent":"SOLO","restricted":false}'),
('vcs_recent_writes', 'SOLO
/tmp/qarail-0.2/shop/.qarail-worktrees/fix-count', '{"marks":{"api/notes.txt":{"branch":"fix/count","process":5627,"digest":"ff998978f74f8c0c2c55b9965b67b504ed6e0fcb","earlier_digest":null}}}'),
('vcs_writes', 'SOLO
/tmp/qarail-0.1/shop', '{"paths":["api/notes.txt"]}'),
('vcs_writes', 'SOLO
/tmp/qarail-0.2/shop/.qarail-worktrees/fix-count', '{"paths":[]}'),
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
the required header `x-total-count` is sent under another name.', '{"key":"QA-13","title":"Orders lack their count","body":"The required header `X-Total-Count` is sent under another name.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop"],"severity":"major","restricted":false,"envelope_id":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","reporter":"SOLO","links":[],"history":[{"at":"2027-01-01T03:31:43.609335Z","status":"open","by":"SOLO","comment":"filed"},{"at":"2027-01-01T03:31:50.000593Z","status":null,"by":"SOLO","comment":"Ready for review: branch `fix/count` at b222efedf425b8a73b007b75b6b77ba0a0656d9c\n\n**Proven:** 1 test goes from red to green, and nothing broke.\n\nFails on the old code and passes on the new, 5 of 5 times each:\n\n- `GET /v1/orders`\n  - `` the header `X-Total-Count`: expected a value, got nothing ``\n  - `curl -gi ''http://localhost/v1/orders'' -H ''Authorization: Bearer ''\"$TOKEN\" # as outsider`\n\n6 other tests pass before and after.\n\n`Judged b222efedf4 against d8bb5efb1d with pytest and 1 check, confined by bubblewrap.`\n\nSee it again: `qarail prove d8bb5efb1d93f402f5ba84bf303f46ff317510dc..b222efedf425b8a73b007b75b6b77ba0a0656d9c`"}],"created_at":"2027-01-01T03:31:43.609335Z","updated_at":"2027-01-01T03:31:50.000593Z"}'),
(6, 'SEC', 14, 'open', 1, 'an outsider reads an invoice
one tenant can read another''s invoice.', '{"key":"SEC-14","title":"An outsider reads an invoice","body":"One tenant can read another''s invoice.","status":"open","status_name":null,"url":null,"labels":["agent-found","repo-shop","security"],"severity":"major","restricted":true,"envelope_id":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","reporter":"SOLO","links":[],"history":[{"at":"2027-01-01T03:31:50.250574Z","status":"open","by":"SOLO","comment":"filed"}],"created_at":"2027-01-01T03:31:50.250574Z","updated_at":"2027-01-01T03:31:50.250574Z"}');

INSERT INTO ticket_terms VALUES
('envelope', '76effd34-1f09-4580-ab93-523d0694a1f5', 1),
('envelope', 'bbfefd7b-8d01-4139-adf2-f08f901fc1eb', 5),
('envelope', 'ed0f01f7-cf34-47ad-a1b2-a73bef00c14a', 6),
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
(6, '1c2194eb184246bb95818fcc2ab3a01a', 'local', 'weekly', 'SOLO', 'filed', 'bbfefd7b-8d01-4139-adf2-f08f901fc1eb', 'sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7', '{"id":"1c2194eb184246bb95818fcc2ab3a01a","run":"weekly","agent":"SOLO","started_at":"2027-01-01T03:31:43.609335Z","state":"filed","key":"QA-13","count":1,"cap":25,"draft":{"project":"QA","title":"Orders lack their count","body":"The required header `X-Total-Count` is sent under another name.","labels":["agent-found","repo-shop"],"severity":"major","restricted":false,"envelope_id":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","fingerprint":"sha256:1ac2b980277444867cd9c90d20d2cadd62083eecca8e0cc2d1952c9f5ee620d7","identity":"bbfefd7b-8d01-4139-adf2-f08f901fc1eb","distinct":false,"component":null,"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-orders.json","note":""}],"whole_text":null},"regression_of":null}'),
(7, '3ccdfe748a014c039b775b6fde7b2971', 'local', 'weekly', 'SOLO', 'filed', 'ed0f01f7-cf34-47ad-a1b2-a73bef00c14a', 'sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759', '{"id":"3ccdfe748a014c039b775b6fde7b2971","run":"weekly","agent":"SOLO","started_at":"2027-01-01T03:31:50.250574Z","state":"filed","key":"SEC-14","count":2,"cap":25,"draft":{"project":"SEC","title":"An outsider reads an invoice","body":"One tenant can read another''s invoice.","labels":["agent-found","repo-shop","security"],"severity":"major","restricted":true,"envelope_id":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","fingerprint":"sha256:9c3421d98f2ff1ac2ec98ed62d19f8887de37dc0807194b5486aeacee944e759","identity":"ed0f01f7-cf34-47ad-a1b2-a73bef00c14a","distinct":false,"component":null,"evidence":[{"type":"test_output","uri":"artifact://weekly/check-get-v1-invoices-1.json","note":""}],"whole_text":null},"regression_of":null}');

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
