package acme.rpc;

/** The remote interface. */
public interface Payments {
    void confirm(String order);
}
