"""The statements, shipped as `finance_assets.sql`."""
