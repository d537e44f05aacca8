"""What is added to the page by registration. Nothing else imports these."""
