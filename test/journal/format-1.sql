-- A journal as Squall wrote it in format 1, under the key 00…01. It is stored data: never change it.
PRAGMA foreign_keys = OFF;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    alert TEXT NOT NULL,
    raised_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,
    tries INTEGER NOT NULL DEFAULT 0
  );
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    address TEXT NOT NULL,
    question TEXT NOT NULL,
    decision TEXT,
    UNIQUE (run, address)
  );
INSERT INTO "approvals" VALUES('6bc9aee53dbb76fa',1,'ask','{"id":"6bc9aee53dbb76fa","runId":"8b95c912d3c8b8eb","rootId":"8b95c912d3c8b8eb","address":"ask","message":"Publish 6248ba25-9745-4535-8ee3-64b19e14a173?","approvers":[],"askedAt":"2026-12-31T03:02:15.317Z","expiresAt":null}',NULL);
CREATE TABLE backfills (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    from_time TEXT NOT NULL,
    to_time TEXT NOT NULL,
    timezone TEXT NOT NULL,
    concurrency INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0
  );
INSERT INTO "backfills" VALUES(1,'f90e1433d9e5df1a','local','daily','2024-05-01T00:00:00.000Z','2024-05-03T00:00:00.000Z','UTC',1,'2026-12-31T03:02:27.988Z',0);
CREATE TABLE documents (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (collection, key)
  );
INSERT INTO "documents" VALUES(1,'variables/local','region','lmawksiN+1EkpDsP8BgJ+ojLwEmRnd0lQ+XZ0506xLXmWkBdBeLWbmpKQ92Eo9QLz4OYETr/qmGEXmC/CGyZrRHQ','2026-12-31T03:02:14.461Z');
INSERT INTO "documents" VALUES(2,'connections/local','shop','bKe5kZYUsX/+X2w5wAyDSagYjhg/dqpPRJrB8ASBdVr/oBFyn7F2IS+VOvhPae+/WENW6+JuirCH6BYq6xyu7V/vhmnb','2026-12-31T03:02:14.610Z');
CREATE TABLE entries (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    address TEXT NOT NULL,
    parent TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    outputs TEXT,
    detail TEXT NOT NULL,
    PRIMARY KEY (run, sequence)
  );
INSERT INTO "entries" VALUES(1,'draw','',1,'draw','task','succeeded',NULL,'{"generation":1,"hash":"c48e5f7b8c35744b","result":"{\"output\":{\"type\":{\"kind\":\"STRING\"},\"cell\":\"6248ba25-9745-4535-8ee3-64b19e14a173\"},\"assign\":{\"var_drawn\":{\"type\":{\"kind\":\"STRING\"},\"cell\":\"6248ba25-9745-4535-8ee3-64b19e14a173\"}}}","entry":{"function":"bigquery.query","startedAt":"2026-12-31T03:02:15.195Z","attempt":1,"args":{"sql":"SELECT GENERATE_UUID()","to_parameter":"var_drawn"},"job":{"id":"squall_8b95c912d3c8b8eb_5a90010f9b902837_1","location":"local"},"rows":1,"usage":{"bytesProcessed":0,"bytesBilled":0,"cost":0},"assigned":{"var_drawn":"6248ba25-9745-4535-8ee3-64b19e14a173"},"endedAt":"2026-12-31T03:02:15.311Z"}}');
INSERT INTO "entries" VALUES(1,'ask','',2,'ask','task','running',NULL,'{"generation":1,"hash":"9832c449d7abadb2","inFlight":true,"entry":{"function":"flow.approve","startedAt":"2026-12-31T03:02:15.312Z","attempt":1,"args":{"message":"Publish 6248ba25-9745-4535-8ee3-64b19e14a173?"}}}');
INSERT INTO "entries" VALUES(2,'count','',1,'count','task','succeeded',NULL,'{"generation":1,"hash":"46bde26854f0262b","result":"{\"output\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"1\"},\"assign\":{\"var_total\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"1\"}}}","entry":{"function":"bigquery.query","startedAt":"2026-12-31T03:02:27.639Z","attempt":1,"args":{"sql":"SELECT 0 + 1","to_parameter":"var_total"},"job":{"id":"squall_429bd35a119a5d74_693d54fedff1615b_1","location":"local"},"rows":1,"usage":{"bytesProcessed":0,"bytesBilled":0,"cost":0},"assigned":{"var_total":"1"},"endedAt":"2026-12-31T03:02:27.662Z"}}');
INSERT INTO "entries" VALUES(3,'count','',1,'count','task','succeeded',NULL,'{"generation":1,"hash":"9312e6af4fb0f6ee","result":"{\"output\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"2\"},\"assign\":{\"var_total\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"2\"}}}","entry":{"function":"bigquery.query","startedAt":"2026-12-31T03:02:28.007Z","attempt":1,"args":{"sql":"SELECT 1 + 1","to_parameter":"var_total"},"job":{"id":"squall_ee75c6eb226e1b24_5a6e0957ff0ad994_1","location":"local"},"rows":1,"usage":{"bytesProcessed":0,"bytesBilled":0,"cost":0},"assigned":{"var_total":"2"},"endedAt":"2026-12-31T03:02:28.071Z"}}');
INSERT INTO "entries" VALUES(4,'count','',1,'count','task','succeeded',NULL,'{"generation":1,"hash":"9312e6af4fb0f6ee","result":"{\"output\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"2\"},\"assign\":{\"var_total\":{\"type\":{\"kind\":\"INT64\"},\"cell\":\"2\"}}}","entry":{"function":"bigquery.query","startedAt":"2026-12-31T03:02:28.079Z","attempt":1,"args":{"sql":"SELECT 1 + 1","to_parameter":"var_total"},"job":{"id":"squall_1d42ba0013c70e1f_43209e9b8830514b_1","location":"local"},"rows":1,"usage":{"bytesProcessed":0,"bytesBilled":0,"cost":0},"assigned":{"var_total":"2"},"endedAt":"2026-12-31T03:02:28.086Z"}}');
CREATE TABLE kept_values (
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    name TEXT NOT NULL,
    sealed TEXT NOT NULL,
    run_number INTEGER NOT NULL,
    PRIMARY KEY (environment, workflow, name)
  );
INSERT INTO "kept_values" VALUES('local','daily','var_total','+mZjdhLn5LYVYN8cCwhkr448xFx4UEyUdzqAE1T6tHwn/WHm02WkdgWOY10knKKf4UBmz5Jnzm+5tWdLI5sZAA==',1);
INSERT INTO "kept_values" VALUES('local','daily','var_prevTime','jLsH5p1+IpnatJTEtk1hBLNvweHNU+PFLG5f3KRWVDsP0/alKEG4PcxJcAbXnXe5RRgVW9c+AYURNzTNcZ6xOCnJM15WjdEbzkqTBw==',1);
CREATE TABLE logs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at TEXT NOT NULL,
    level TEXT NOT NULL,
    address TEXT NOT NULL,
    message TEXT NOT NULL
  );
INSERT INTO "logs" VALUES(1,1,'2026-12-31T03:02:15.190Z','info','','Started.');
INSERT INTO "logs" VALUES(2,1,'2026-12-31T03:02:15.311Z','info','draw','Succeeded: 1 row, 0 B processed, set var_drawn.');
INSERT INTO "logs" VALUES(3,1,'2026-12-31T03:02:15.322Z','warning','ask','Publish 6248ba25-9745-4535-8ee3-64b19e14a173?
Answer with "squall runs approve 8b95c912d3c8b8eb" or "squall runs reject 8b95c912d3c8b8eb".');
INSERT INTO "logs" VALUES(4,1,'2026-12-31T03:02:15.322Z','info','ask','Waiting for a decision.');
INSERT INTO "logs" VALUES(5,2,'2026-12-31T03:02:27.636Z','info','','Started.');
INSERT INTO "logs" VALUES(6,2,'2026-12-31T03:02:27.662Z','info','count','Succeeded: 1 row, 0 B processed, set var_total.');
INSERT INTO "logs" VALUES(7,2,'2026-12-31T03:02:27.663Z','info','','Succeeded.');
INSERT INTO "logs" VALUES(8,3,'2026-12-31T03:02:28.004Z','info','','Started.');
INSERT INTO "logs" VALUES(9,3,'2026-12-31T03:02:28.071Z','info','count','Succeeded: 1 row, 0 B processed, set var_total.');
INSERT INTO "logs" VALUES(10,3,'2026-12-31T03:02:28.071Z','warning','','This run does not keep var_total for the next, because it is part of a backfill.');
INSERT INTO "logs" VALUES(11,3,'2026-12-31T03:02:28.071Z','info','','Succeeded.');
INSERT INTO "logs" VALUES(12,4,'2026-12-31T03:02:28.079Z','info','','Started.');
INSERT INTO "logs" VALUES(13,4,'2026-12-31T03:02:28.086Z','info','count','Succeeded: 1 row, 0 B processed, set var_total.');
INSERT INTO "logs" VALUES(14,4,'2026-12-31T03:02:28.086Z','warning','','This run does not keep var_total for the next, because it is part of a backfill.');
INSERT INTO "logs" VALUES(15,4,'2026-12-31T03:02:28.086Z','info','','Succeeded.');
CREATE TABLE revisions (hash TEXT PRIMARY KEY, files TEXT NOT NULL);
INSERT INTO "revisions" VALUES('','');
INSERT INTO "revisions" VALUES('54897c4cc6e6fbb0','TX1O0tRiiyJzcI3kUvcxCTpLtlgjj1DDkjLM6a/cB8iCwnKTJpS3MJN2JCIkBe0rQyyl+S/CwxabQ6LNrFLtlQS/Bs3xwtRC/Y523eFC2gn4heOSV9nj3AabaFlLGj5n9AYuzaAT0823mZ/jvIVCGuOGIGjnntQ/9/z8Ez/gwpj1Jm04psCrh6GiXsIIFLNMz/6pmU2I2HxdM6z3oO1pywuEJCxrmq6nTb2h3x1KT38RcgLC+fve36ZueJYj1WBEmG8VN7V9CmpTv9i8lRADKAMa9gOPMsQoOp9ZksOHQVKC5tMjsR76WMmwzojuBDrPT84aveoDVJf2jqeDTTZSk2D6nvv2FqP3U59M07JkNDwf8eQmEb5tyWuhzHt2mMT10MJAqrc/c7s5AQFCV69m5/nE6A==');
INSERT INTO "revisions" VALUES('44a44359764fe7e6','gzPCpLOLsU0FijCZICKf5eyRa3d3BcYvosPHmo9Ii0Xo2FSbOZwnRRjMTD7NA+sJWBWtcF5C9qaWHmxxx0BdgPeUxm8/nVmr8T+rC7tBeRqrE6pNQ5stUa5AvnFcPyzqJIxeRbZdj4MXI+eqTTmsqaPRhYu0wgiBucI/t6DN3U309/HFR6JqndqxEOwM03dbOFvRRRfKQcxG+nAhzAdyNrx7jdWEHvBH97azBl/tQIHy5N1qZJyqV6b5CosBgtwAT1IpQ8nk7I60QR/kWPcC9rqquTr8c+Wn2/uIiPGu55hw/FEhu0V6wQZDkkIJMdTU9/kqUmAB3SEVpb/gZPBcZPf8KuU49vDOqm1A3Q==');
CREATE TABLE runs (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    number INTEGER NOT NULL,
    origin TEXT NOT NULL,
    tick TEXT,
    timezone TEXT,
    cause TEXT,
    backfill_id TEXT,
    parent_id TEXT,
    root_id TEXT NOT NULL,
    status TEXT NOT NULL,
    revision TEXT NOT NULL REFERENCES revisions,
    parameters TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at TEXT NOT NULL,
    started_at TEXT,
    ended_at TEXT,
    error TEXT,
    bytes_processed DOUBLE PRECISION NOT NULL DEFAULT 0,
    bytes_billed DOUBLE PRECISION NOT NULL DEFAULT 0,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0,
    lease_token TEXT,
    lease_holder TEXT,
    lease_expires_at DOUBLE PRECISION,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    adopted INTEGER NOT NULL DEFAULT 0,
    unreviewed_end TEXT,
    UNIQUE (workflow, environment, number)
  );
INSERT INTO "runs" VALUES(1,'8b95c912d3c8b8eb','local','gated',1,'manual',NULL,NULL,NULL,NULL,NULL,'8b95c912d3c8b8eb','interrupted','54897c4cc6e6fbb0','{"var_drawn":null}','cxaiABfF1NcgyWk1jVciju9HdfxOzdLmF0aejHxx7MRew9v0avRey7PcafqGbCDwOWW781agn3wF0V1aJYDLJ9aIBqdzWPsVhaY0/i9o/Qzb4k6KFZ99A6M6J3cNvScYp5mvlsuAyEN/lO68wrKVFmmkWgQ8JgrFtVyQKAkP','2026-12-31T03:02:15.165Z','2026-12-31T03:02:15.179Z',NULL,NULL,0.0,0.0,0.0,NULL,NULL,NULL,0,0,NULL);
INSERT INTO "runs" VALUES(2,'429bd35a119a5d74','local','daily',1,'manual',NULL,NULL,NULL,NULL,NULL,'429bd35a119a5d74','succeeded','44a44359764fe7e6','{"var_total":"0"}','xv8KPDDvKFroZNAmmmJ8MciQVpcMUdqvKr64q0Gzy6vYg57oDODEgXCxwauPGQfSice6eMJi/Z3/WGtktrdy8HpWZ2Y2ebjSDckeEbUbvkLR+yvMJyVNMg8whCy2kAdIGSdT0WgvVO6bApj/J/WQtzZouprEB1Y931/L11cZ','2026-12-31T03:02:27.629Z','2026-12-31T03:02:27.634Z','2026-12-31T03:02:27.663Z',NULL,0.0,0.0,0.0,NULL,NULL,NULL,0,0,NULL);
INSERT INTO "runs" VALUES(3,'ee75c6eb226e1b24','local','daily',2,'backfill','2024-05-01T00:00:00.000Z','UTC',NULL,'f90e1433d9e5df1a',NULL,'ee75c6eb226e1b24','succeeded','44a44359764fe7e6','{"var_total":"1"}','G1VZCrvp9WNYjtMqp6hJUXkV0Za74V5nm/ZCF45Vj8XykSOjq92ErWwU1NgOGoCsBiifHxCTvbbJrKROplPArUjO+iiXNskDvrya+N5oUP1ukfLnNx1sStk/0Ov1KYVZ7E00qkf+fLESuVOr3kfk1KTA+0uZV/VhIU0NWBws7NqSLxdlaI4sBZa2r0VscJ7vUL/ILvC0g4wuz8B+QTwLGAePRfDH5+AtOTFHPfB3psYnUEom3t3duF4t5cgNVl7Dp8kE8bIGIcL/bNcZ/K0G/O2AMpl6+pT+hW+Do2V3/7i8s+ieIJkxuxst41ZCqvb08imN7IwUEccPoHKZjEGUzyQzhzfPr3EgXCFq2KCoSM3dYYVqbQDco728O5hSyWiVAYY49BneX3MXVhzLwVyjGmLPlv9V1Q==','2026-12-31T03:02:27.988Z','2026-12-31T03:02:28.001Z','2026-12-31T03:02:28.072Z',NULL,0.0,0.0,0.0,NULL,NULL,NULL,0,1,NULL);
INSERT INTO "runs" VALUES(4,'1d42ba0013c70e1f','local','daily',3,'backfill','2024-05-02T00:00:00.000Z','UTC',NULL,'f90e1433d9e5df1a',NULL,'1d42ba0013c70e1f','succeeded','44a44359764fe7e6','{"var_total":"1"}','tPy+PPDBQ6ra7LiE2S4ZVc5zSbBBFnHyyn0Fw7jKWtmTp37AOS121IRlR0Ofvpt6x96T2oyrz8bt/DeWO7MWxusLVULVmuQFOrMxH2rUHlILdJL9bL5g2T2wYsfZRAs+tq7qRCNu542ABCU/qtf0UBlgyjrvwvHF2DQZl/Wv4OFdYlJeJDhrzNRJ8STf8vhL3cX9NkKtps4h0LRckfJFcWwfeZVwkkARt344/rLrrNtStfB9n5fd4rCM/7X6FKFSQGwvtbNEUsPmjZ9qyaiZEmFUQoOWrBvHPUQpqiNVmG2Demw1K1xOQ65O9Y4+sVY55pj+1GckStfd7JqW5Nh+kOFL1JvjetE4zxbEZ4gjAGCenQ3pTT9TvFo2j3WYzdXADrcL99LVrMW7rwUs1fE9X/yiq4Cvyw==','2026-12-31T03:02:27.988Z','2026-12-31T03:02:28.077Z','2026-12-31T03:02:28.086Z',NULL,0.0,0.0,0.0,NULL,NULL,NULL,0,1,NULL);
CREATE TABLE skips (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    after_time DOUBLE PRECISION NOT NULL,
    through_time DOUBLE PRECISION NOT NULL,
    reason TEXT NOT NULL,
    backfill_id TEXT
  );
CREATE TABLE switches (
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    version INTEGER NOT NULL UNIQUE,
    is_on INTEGER NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    duty TEXT NOT NULL,
    ticked DOUBLE PRECISION NOT NULL,
    checked DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (environment, workflow)
  );
INSERT INTO "switches" VALUES('local','daily',1,1,1798686147809.0,'{"file":"workflows/daily.yml","stamp":"1798686147483.825/204","active":true,"schedule":"@daily","timezone":"UTC","lifetime":{},"catchUp":false,"triggers":[],"records":[]}',1798686147809.0,1798686147809.0);
CREATE INDEX runs_by_workflow ON runs (workflow, position);
CREATE INDEX runs_by_status ON runs (status, position);
CREATE INDEX runs_by_status_and_workflow ON runs (status, workflow, position);
CREATE INDEX runs_by_parent ON runs (parent_id, position, environment, created_at);
CREATE INDEX runs_by_root ON runs (root_id);
CREATE INDEX runs_by_end ON runs (ended_at);
CREATE INDEX runs_by_backfill ON runs (backfill_id, position) WHERE backfill_id IS NOT NULL;
CREATE INDEX runs_held ON runs (lease_token) WHERE lease_token IS NOT NULL;
CREATE INDEX runs_unreviewed ON runs (unreviewed_end) WHERE unreviewed_end IS NOT NULL;
CREATE UNIQUE INDEX entries_by_address ON entries (run, address);
CREATE INDEX entries_by_parent ON entries (run, parent, sequence);
CREATE INDEX logs_by_run ON logs (run, id);
CREATE INDEX skips_by_workflow ON skips (environment, workflow, id);
CREATE INDEX alerts_due ON alerts (due_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('documents',2);
INSERT INTO "sqlite_sequence" VALUES('runs',4);
INSERT INTO "sqlite_sequence" VALUES('logs',15);
INSERT INTO "sqlite_sequence" VALUES('backfills',1);
COMMIT;
