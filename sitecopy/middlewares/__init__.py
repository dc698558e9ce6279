"""Scrapy downloader middlewares, and one spider middleware."""
