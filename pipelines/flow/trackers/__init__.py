"""Read the exports of Jira, Linear and GitHub, as those tools write them."""
