"""Who we are to a server: passwords, cookies, proxies and certificates."""
