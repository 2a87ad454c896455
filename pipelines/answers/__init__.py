"""Each answer declares its tiles and tables once. The dashboard and the terminal draw them."""
