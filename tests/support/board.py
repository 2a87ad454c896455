"""A small tracker beside the worked example, with something in every queue."""

import shutil

from tests.support.folder import Folder

MARKUP = "<img src=x onerror=alert(1)> [bold]`x`"
EXPORTS = {
    "projects": """id,name
api,Public API
ops/eu,Operations
""",
    "statuses": """project_id,name,category,is_completed,is_approval_ready
api,To do,todo,f,f
api,Doing,in_progress,f,f
api,In review,in_progress,f,t
api,Done,done,t,f
""",
    "users": """id,email,name
coder,agent+coder@constellation.local,Coder
""",
    "tasks": f"""id,key,project_id,status,priority,created_at,assignee_id,pr_link,title
t1,API-1,api,To do,LOW,2026-10-09,,,Trim the logs
t2,API-2,api,To do,URGENT,2026-10-09,,,Rotate the key
t3,,ops/eu,Backlog,HIGH,2026-10-09,,,
t4,API-4,api,To do,,2026-10-09,,,Drop the old route
t5,API-5,api,In review,HIGH,2026-10-01,coder,https://github.com/Acme/api/pull/42/files,Page the list
t6,API-6,api,Doing,LOW,2026-10-08,coder,javascript:alert(1),{MARKUP}
t7,API-7,api,Doing,,2026-10-08,coder,,Retry uploads
t8,API-8,api,Done,,2026-10-01,coder,,Add an index
t9,API-9,api,Done,,2026-10-01,coder,,Cache tokens
t10,API-10,api,Done,,2026-10-01,coder,,Split the schema
""",
    "links": """from_task_id,to_task_id,type
t7,t4,BLOCKS
t8,t1,BLOCKS
""",
    "decisions": """id,task_id,state,asked_at,question,options
d1,t6,open,2026-10-09 23:45,Keep the header?,yes or no
d2,t7,open,2026-10-09 22:15,How many attempts?,"[""Three"", ""Five""]"
""",
    "flow_events": """id,task_id,project_id,type,occurred_at,from_status,to_status,assignee_id
e1,t5,api,STATUS_TRANSITION,2026-10-08 00:15,To do,In review,coder
e2,t8,api,STATUS_TRANSITION,2026-10-02 10:00,To do,Doing,coder
e3,t8,api,STATUS_TRANSITION,2026-10-02 12:00,Doing,Done,coder
e4,t9,api,STATUS_TRANSITION,2026-10-03 10:00,To do,Doing,coder
e5,t9,api,STATUS_TRANSITION,2026-10-03 14:00,Doing,Done,coder
e6,t10,api,STATUS_TRANSITION,2026-10-04 10:00,To do,Doing,coder
e7,t10,api,STATUS_TRANSITION,2026-10-04 22:00,Doing,Done,coder
e8,t8,api,PR_REVERTED,2026-10-03 15:00,,,
e9,t9,api,PR_REVERTED,2026-10-03 15:00,,,
e10,t9,api,PR_REVERTED,2026-10-03 16:00,,,
""",
}
QUEUES = {
    "ready": ["t2", "t3", "t1"],
    "blocked": ["t4"],
    "review": ["t5", "t6"],
    "decisions": ["t7", "t6"],
}


def write_exports(folder, exports):
    tracker = folder.settings.folder.tracker
    tracker.mkdir(exist_ok=True)
    for table, text in exports.items():
        (tracker / f"{table}.csv").write_text(text, encoding="utf-8")


def example_with_board(example, directory):
    folder = Folder(shutil.copytree(example.root, directory / "data"))
    write_exports(folder, EXPORTS)
    folder.refresh_flow()
    return folder
