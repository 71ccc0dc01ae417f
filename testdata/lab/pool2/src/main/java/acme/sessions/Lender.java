package acme.sessions;

/** A pool that keeps its ledger, whichever copy of the library it comes from. */
public interface Lender {
    Session borrow() throws Exception;

    void giveBack(Session session);
}
