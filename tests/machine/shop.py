"""A real repository, and the client's own steps against the API in the test's process."""

import subprocess
import uuid

from hitl_client.machine.project import guessed_workspace
from hitl_client.machine.review import Review


class Repository:
    def __init__(self, root):
        self.root = root
        self.write(
            {
                "src/app.py": "print(1)\n",
                "docs/guides/a.md": "A\n",
                ".gitignore": "dist\nuploads\n.env\n*.db\n",
            }
        )
        self.sh("git init -q && git add -A && git commit -qm Start")

    def write(self, files):
        for name, text in files.items():
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def sh(self, line, check=True):
        """Only for lines that a test wrote for the folder which it made."""
        return subprocess.run(
            ["bash", "-c", line], cwd=self.root, check=check, capture_output=True, text=True
        ).stdout

    def with_remote(self):
        self.sh(
            "git init -q --bare ../origin.git && git remote add origin "
            "../origin.git && git push -qu origin main"
        )


class Shop(Repository):
    def __init__(self, root, agent, reviewer):
        super().__init__(root)
        self.agent, self.reviewer, self.session, self.posts = agent, reviewer, "run", []

    def ask(self, line="", *, on_card=None, tool="Bash", **args):
        """The call's last request. `on_card` is given each one that waits, which is then approved."""
        workspace, key = guessed_workspace(str(self.root), str(self.root)), uuid.uuid4().hex
        self.review, self.key = Review(workspace, self.session), key
        body = {
            "tool": tool,
            "args": args or {"command": line},
            "workspace": workspace,
            "session": self.session,
            "key": key,
        }
        self.posts = []

        def settled(post):
            self.posts.append(post)
            answer = self.agent.submit(**post, risk="unrated")
            if answer.get("status") == "pending" and on_card:
                on_card(answer)
                self.reviewer.decide(answer, "approve")
                return self.agent.read(answer)
            return answer

        return self.review.follow(body, settled)

    def do(self, line, on_card=lambda card: None):
        """Ask, and then run it for real."""
        request = self.ask(line, on_card=on_card)
        assert request["proceed"], request
        self.sh(line, check=False)
        self.review.journal.end(self.key)
        return request


def worst(request):
    return request["inspection"]["effects"][0]["effect"]


def items(request):
    return [item for stake in request["at_stake"] for item in stake["items"]]
