"""What the services share. None of it is a public interface: use the package `deepcuts`."""
