from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from hitl_site.accounts.views import account, agents, groups, people, signing_in

urlpatterns = [
    path("login", signing_in.SignIn.as_view(), name="login"),
    path("logout", login_not_required(LogoutView.as_view(next_page="login")), name="logout"),
    path("welcome/<str:secret>", signing_in.welcome, name="welcome"),
    path("account", account.account, name="account"),
    path("account/tokens", account.new_token, name="own-token"),
    path("tokens/<int:pk>/revoke", account.revoke, name="revoke-token"),
    path("settings", agents.first_page),
    path("settings/", agents.first_page),
    path("settings/agents", agents.agents, name="agents"),
    path("settings/agents/<int:pk>/tokens", agents.new_token, name="agent-token"),
    path("settings/people", people.everyone, name="people"),
    path("settings/people/<int:pk>", people.person, name="person"),
    path("settings/people/<int:pk>/link", people.new_link, name="person-link"),
    path("settings/people/<int:pk>/unlock", people.unlock, name="unlock-person"),
    path("settings/people/<int:pk>/deactivate", people.deactivate, name="deactivate-person"),
    path("settings/people/<int:pk>/reactivate", people.reactivate, name="reactivate-person"),
    path("settings/groups", groups.all_groups, name="groups"),
    path("settings/groups/<int:pk>", groups.group, name="group"),
    path("settings/groups/<int:pk>/remove", groups.remove, name="remove-group"),
]
