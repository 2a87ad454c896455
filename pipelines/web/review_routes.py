from pipelines.web.site import site_of as site_of
