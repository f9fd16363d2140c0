"""The torch networks. All read `features`, through one shared kind of first layer."""
